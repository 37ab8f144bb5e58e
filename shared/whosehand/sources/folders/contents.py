"""Makes entries of what a folder holds: each scan once, ordered by METS, with word boxes from PAGE and ALTO."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from whosehand.errors import UnusableInput
from whosehand.records.entries import LeftOut, Region, Word
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder
from whosehand.sources.folders.walk import WalkedFile
from whosehand.sources.lists.scan_list import LIST_SUFFIXES
from whosehand.sources.mets.pages import MetsPage, mets_of, mets_pages
from whosehand.sources.page_alto.formats import format_of
from whosehand.sources.page_alto.layout import Layout, levelled
from whosehand.sources.scan_source import LayoutSource, ScanSource
from whosehand.sources.xml_files import XML_SUFFIXES, parse_xml

_METS_TAG = re.compile(rb"<([\w.-]+:)?mets\s")
_THUMBNAIL_FOLDERS = ("thumbnails", "thumbnail", "thumbs")
_REASONS = {
    **dict.fromkeys(LIST_SUFFIXES, "It is a list. Name it instead of its folder to have it used."),
    **dict.fromkeys(
        (".tar", ".gz", ".tgz", ".7z", ".rar"), "Files packed this way are not opened. Unpack it to have them read."
    ),
    ".json": "It is not an image. If it is a IIIF manifest, name it to have its pages fetched.",
}


@dataclass
class _Notes:
    """What the layout files say about one image."""

    words: tuple[Word, ...] = ()
    turned_page: Region | None = None
    originals: tuple[LayoutSource, ...] = ()
    writers_regions: list[ScanSource] = field(default_factory=list)


class FolderContents:
    """The files of a walk, sorted into scans and files that are left out. With `known`, subfolders name writers."""

    def __init__(self, walked: Iterable[WalkedFile | LeftOut], *, known: bool) -> None:
        self._known = known
        self._walked = list(walked)
        held = [item for item in self._walked if isinstance(item, WalkedFile)]
        self._scans = {item.file: item for item in held if item.hides_pages or item.file.is_scan()}
        self._reasons: dict[File, str] = {}
        self._notes: dict[File, _Notes] = {}
        self._volumes: dict[File, list[MetsPage]] = {}
        self._in_volume: dict[File, File] = {}
        self._image_of_layout: dict[File, File] = {}
        xml = [item for item in held if item.file not in self._scans and item.file.suffix in XML_SUFFIXES]
        # METS first, since it may say which image a layout file describes.
        for item in sorted(xml, key=lambda item: not _METS_TAG.search(item.file.head())):
            try:
                self._reasons[item.file] = self._read_xml(item)
            except UnusableInput as error:
                self._reasons[item.file] = str(error)
        self._leave_out_thumbnails({item.folder for item in xml if item.file in self._volumes})

    def __iter__(self) -> Iterator[ScanSource | LeftOut]:
        """Yield scans and left-out files. A METS volume stands where the walk first came to its folder."""
        waiting: dict[object, list[WalkedFile]] = {}
        for item in self._walked:
            if isinstance(item, WalkedFile) and item.file in self._volumes:
                waiting.setdefault(item.folder, []).append(item)
        for item in self._walked:
            if isinstance(item, LeftOut):
                yield item
                continue
            for folder in item.folder.lineage() if waiting else ():
                for mets in waiting.pop(folder, []):
                    yield from self._volume(mets)
            if item.file in self._reasons or item.file not in self._scans:
                reason = self._reasons.get(item.file) or _REASONS.get(item.file.suffix) or _not_a_scan(item.file)
                yield LeftOut(source=item.file.source, reason=reason)
            elif item.file not in self._in_volume:
                yield from self._entries(item.file, item, {})

    def _volume(self, mets: WalkedFile) -> Iterator[ScanSource | LeftOut]:
        for page in self._volumes[mets.file]:
            yield from page.lost_master
            image = page.image
            if isinstance(image, str):
                image = File.failed(image, f"It is on the web. Name {mets.file.source} itself to have it fetched.")
            yield from self._entries(image, self._scans.get(image, mets), page.fields)

    def _entries(self, image: File, place: WalkedFile, fields: dict[str, Any]) -> list[ScanSource]:
        notes = self._notes.get(image, _Notes())
        writer = place.subfolder if self._known else None
        fields = levelled(image, notes.turned_page, fields)
        return notes.writers_regions or [image.as_scan(notes.originals, writer=writer, words=notes.words, **fields)]

    def _read_xml(self, item: WalkedFile) -> str:
        """Take in what an XML file says, and tell why the file itself has no row."""
        root = parse_xml(item.file)
        if (mets := mets_of(root)) is not None:
            return self._take_volume(item.file, mets_pages(mets, item.file.source, item.folder))
        if layout_format := format_of(root):
            return self._take_layout(
                Layout(item.file, item.folder, layout_format, self._image_of_layout.get(item.file))
            )
        return "It is XML, but not PAGE, ALTO or METS."

    def _take_volume(self, mets: File, pages: list[MetsPage]) -> str:
        pages = [page for page in pages if not any(copy in self._in_volume for copy in page.copies)]
        if not any(copy in self._scans for page in pages for copy in page.copies):
            return "This METS file orders no scans here. Name it to have its pages fetched."
        self._volumes[mets] = pages
        chosen = {page.image for page in pages}
        for page in pages:
            lost = {master.source: master.reason for master in page.lost_master}
            for copy in page.copies:
                self._in_volume[copy] = page.image if isinstance(page.image, File) else copy
                if copy not in chosen:
                    self._reasons[copy] = lost.get(copy.source, f"It is another copy of what {mets.source} orders.")
            if isinstance(page.image, File):
                self._image_of_layout.update(dict.fromkeys(page.layouts, page.image))
        return "This METS file gave the order and labels of its pages."

    def _leave_out_thumbnails(self, volumes: set[Folder]) -> None:
        """Leave out the thumbnails that Archivematica and Goobi keep beside a METS file, which does not list them."""
        for file, item in self._scans.items() if volumes else ():
            steps = item.folder.lineage()
            is_thumbnail = any(step.parent in volumes and step.name.casefold() in _THUMBNAIL_FOLDERS for step in steps)
            if is_thumbnail and file not in self._in_volume:
                self._reasons[file] = "It is a thumbnail beside a METS file. Name its folder to have it read."

    def _take_layout(self, layout: Layout) -> str:
        if layout.image not in self._scans:
            return "This PAGE or ALTO file's image is not in the folder. Name the file to have its regions read."
        notes = self._notes.setdefault(self._in_volume.get(layout.image, layout.image), _Notes())
        notes.originals += (layout.original,)
        notes.words = max(notes.words, layout.words(), key=len)
        notes.turned_page = notes.turned_page or layout.turned_page()
        if self._known and not notes.writers_regions and layout.names_writers():
            notes.writers_regions = list(layout.regions())
            return f"This PAGE or ALTO file gave the regions and writers of {layout.image.source}."
        return f"This PAGE or ALTO file describes {layout.image.source}. Name it to get a row for each region."


def _not_a_scan(file: File) -> str:
    return file.failure or file.unreadable() or "It is not an image."
