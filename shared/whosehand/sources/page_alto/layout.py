"""Makes entries of a PAGE or ALTO file: a page with its word boxes, or regions of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from whosehand.errors import PageFailed
from whosehand.records.entries import Region, Word
from whosehand.sources import coordinates
from whosehand.sources.files import File, split_suffix
from whosehand.sources.folders.folder import Folder, Located
from whosehand.sources.page_alto.formats import LayoutFormat
from whosehand.sources.scan_source import LayoutSource, ScanSource
from whosehand.sources.xml_files import Element, attribute

_XML_FOLDERS = {"alto", "page", "pagexml", "xml", "ocr", "fulltext"}
_IMAGE_FOLDERS = ("images", "image", "img", "master", "tif", "tiff", "jpg", "jpeg", "png", "jp2")


class Layout:
    """A PAGE or ALTO file, and the image that it describes."""

    def __init__(self, file: File, folder: Folder, layout_format: LayoutFormat, image: File | None = None) -> None:
        self._source = file.source
        self._format = layout_format
        name = layout_format.image_name()
        failure = f"The image that it describes ({name or 'unnamed'}) was not found. Put the image beside it."
        located = (folder, image) if image else _image(name, file, folder)
        self.image_folder, self.image = located or (folder, File.failed(file.source, failure))
        self._pages = dict(enumerate(layout_format.pages, 1))
        """The file's pages, by their number within the scan."""
        stated = attribute(layout_format.pages[0], "PHYSICAL_IMG_NR")
        if self.image.suffix == ".pdf" and len(layout_format.pages) == 1 and re.fullmatch(r"[1-9]\d{0,5}", stated):
            self._pages = {int(stated): layout_format.pages[0]}
        self.original = LayoutSource(file.as_scan(), layout_format.name, tuple(self._pages))

    def words(self, page: int | None = None) -> tuple[Word, ...]:
        """Give the word boxes of one page; for the whole scan, only if that is taken to be a single page."""
        page = self._number(page)
        return tuple(self._format.words(self._pages[page], self._pages[page])) if page in self._pages else ()

    def whole(self, page: int | None = None, **fields: Any) -> ScanSource:
        """Describe the file's page as a scan, with its word boxes; if it has several pages, the whole scan."""
        page = page or (min(self._pages) if len(self._pages) == 1 else None)
        described = min(self._pages) if len(self._pages) == 1 else page
        fields = levelled(self.image, self.turned_page(described), {"page": page, **fields})
        return self.image.as_scan((self.original,), words=self.words(described), **fields)

    def turned_page(self, page: int | None = None) -> Region | None:
        """Give all of a page as a region with a rotation, if the file says that it lies on its side or aslant."""
        number = self._number(page)
        if number not in self._pages:
            return None
        try:
            if not (turn := self._format.page_rotation(self._pages[number])):
                return None
            size = self._format.size(self._pages[number]) or self.image.pixel_size()
        except PageFailed:
            return None
        return coordinates.region([0, 0, *size], size, turn=turn) if size else None

    def _number(self, page: int | None) -> int:
        """Take the whole scan for its first page, where that is the only one; else 0."""
        return page or int(len(self._pages) == 1 and self.image.suffix != ".pdf")

    def regions(self) -> Iterator[ScanSource]:
        """Yield each region of text, in reading order."""
        for number, page in self._pages.items():
            for place, element in enumerate(self._format.regions(page), 1):
                name = attribute(element, self._format.id_attribute)
                unique = len(self._by_id.get(name, [])) == 1
                yield self._region(number, element, name if unique else f"{name}({number}.{place})", {})

    def region(self, name: str, **fields: Any) -> ScanSource:
        """Find the region, or the line, that has this id."""
        matches = self._by_id.get(name, [])
        if len(matches) == 1:
            return self._region(*matches[0], name, fields)
        failure = f"It has {len(matches) or 'no'} regions with the id {name!r}. Check the id."
        return File.failed(self._source, failure).as_scan(**{"id": f"{self._source}#{name}", **fields})

    def names_writers(self) -> bool:
        return any(self._format.writer(region) for page in self._format.pages for region in self._format.regions(page))

    def _region(self, number: int, element: Element, name: str, given: dict[str, Any]) -> ScanSource:
        page = self._pages[number]
        fields = {
            "id": f"{self._source}#{name}",
            "document": self.image.source,
            "writer": self._format.writer(element),
            "page": number,
            **given,
        }
        try:
            fields["region"] = self._format.region(page, element)
        except PageFailed as error:
            failure = f"Region {name} cannot be placed. {error} Correct the file."
            return File.failed(self._source, failure).as_scan(**fields)
        return self.image.as_scan((self.original,), words=tuple(self._format.words(page, element)), **fields)

    @cached_property
    def _by_id(self) -> dict[str, list[tuple[int, Element]]]:
        elements: dict[str, list[tuple[int, Element]]] = {}
        for number, page in self._pages.items():
            for element in page.iterdescendants("{*}*"):
                if name := attribute(element, self._format.id_attribute):
                    elements.setdefault(name, []).append((number, element))
        return elements


def levelled(image: File, turned_page: Region | None, fields: dict[str, Any]) -> dict[str, Any]:
    """Add a page's rotation to the fields of its entry. It keeps the id that it would have had without."""
    if turned_page is None:
        return fields
    if region := fields.get("region"):
        return fields | {"region": region.model_copy(update={"rotation": turned_page.rotation})}
    number = fields.get("page") or 1
    name = f"{image.source}#{number}" if number > 1 or image.suffix == ".pdf" else image.source
    return {"id": name, "region": turned_page} | fields


def _image(name: str, file: File, folder: Folder) -> Located | None:
    """Look where the file says, then where transcription tools put images: the path is often another machine's."""
    name = name.removeprefix("file://").replace("\\", "/")
    last = name.rpartition("/")[2]
    above = folder.above()

    def places() -> Iterator[Located | None]:
        near = [folder]
        if above and folder.name.casefold() in _XML_FOLDERS:
            near += [above, *filter(None, map(above.enter, _IMAGE_FOLDERS))]
        yield folder.locate(name)
        if above and "/" in name:
            yield above.locate(name)  # OCR-D's paths start at the workspace
        for place in near:
            yield place.locate(last) or place.locate(unquote(last))
            yield place.image_called(split_suffix(file.source)[0]) or place.image_called(split_suffix(last)[0])

    return next((located for located in places() if located and located[1].is_scan()), None)
