"""Lists the pages of a METS file, each with its scan, its id and its other files."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from whosehand.errors import PageFailed
from whosehand.records.entries import LeftOut
from whosehand.sources import coordinates
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder, join
from whosehand.sources.mets.best_copy import Choice, best_copy
from whosehand.sources.mets.file_section import Copy, listed_files
from whosehand.sources.mets.structure import Division, page_divisions
from whosehand.sources.page_ids import labelled
from whosehand.sources.xml_files import XML_SUFFIXES, Element, tag


@dataclass(frozen=True)
class MetsPage:
    """One page of a METS file."""

    image: File | str
    """The scan, or its address on the web."""
    fields: dict[str, Any]
    """What the METS file says of it, as fields of an `Entry`."""
    copies: dict[File, Folder]
    """All the images at hand that show this page, and where they are."""
    layouts: list[File]
    lost_master: list[LeftOut]
    """The better copy for which `image` stands in, if there is one."""


def mets_of(root: Element) -> "Element | None":
    """Find the `mets` element, which an OAI-PMH answer holds further down."""
    return root if tag(root) == "mets" else root.find(".//{*}mets") if tag(root) == "OAI-PMH" else None


def mets_pages(mets: Element, source: str, folder: Folder) -> list[MetsPage]:
    """List the pages in their stated order. Paths are followed from `folder`."""
    divisions = page_divisions(mets, listed_files(mets, folder))
    choices = [best_copy(division.own) for division in divisions]
    named = labelled(
        source, list(map(_label, divisions, choices)), [each.copy.name if each else "" for each in choices]
    )
    pages_of = Counter((choice.copy.address, choice.copy.area) for choice in choices if choice)
    seen = set()
    pages = []
    for division, choice, fields in zip(divisions, choices, named, strict=True):
        copy = choice.copy if choice else None
        if copy and pages_of[copy.address, copy.area] > 1:  # one scan holds several pages: it is read once, whole
            if (copy.address, copy.area) in seen:
                continue
            seen.add((copy.address, copy.area))
            fields = {}
        pages.append(_page(division, choice, fields, source, folder))
    return pages


def _label(division: Division, choice: Choice | None) -> str:
    """Give the page's label. Where that is the name of one of its copies, give the name of the one that is read."""
    is_file_name = any(copy.is_image and copy.name == division.label for copy in division.own)
    return choice.copy.name if choice and is_file_name else division.label


def _page(division: Division, choice: Choice | None, fields: dict[str, Any], source: str, folder: Folder) -> MetsPage:
    copy, master = choice or (None, None)
    image = _image(copy, source, folder)
    if copy and copy.area:
        try:
            fields["region"] = coordinates.region(coordinates.bounds(coordinates.outline(copy.area)))
        except PageFailed as error:
            image = File.failed(source, f"The area of this page cannot be placed. {error} Correct the file.")
    lost = []
    if master:
        fault = "cannot be read" if master.file else "is missing"
        remark = f"The master {master.address} {fault}, so a lesser copy was read."
        fields["columns"] = fields.get("columns", {}) | {"remark": remark}
        reason = f"This master {fault}, so a lesser copy of its page is read instead."
        lost = [LeftOut(source=_source(master, folder), reason=reason)]
    others = [other for other in division.own + division.inherited if other.is_image]
    copies = {other.file: other.folder for other in others if other.file}
    layouts = [other.file for other in division.own if other.file and other.file.suffix in XML_SUFFIXES]
    return MetsPage(image, fields, copies, layouts, lost)


def _image(copy: Copy | None, source: str, folder: Folder) -> File | str:
    if copy is None:
        return File.failed(source, "The METS file names no image for this page.")
    if not copy.is_missing:
        return copy.file or copy.address
    failure = f"This file is missing, though {source} names it. Put it there, or correct the path."
    return File.failed(_source(copy, folder), failure)


def _source(copy: Copy, folder: Folder) -> str:
    if copy.file:
        return copy.file.source
    return copy.address if copy.address.startswith(("/", "file:/")) else join(folder.source, copy.address)
