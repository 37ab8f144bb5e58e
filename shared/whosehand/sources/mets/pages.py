"""METS files: the order and labels of a volume's pages, and which of each page's files is its scan."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from whosehand.errors import PageFailed
from whosehand.sources import coordinates
from whosehand.sources.files import File, has_image_suffix
from whosehand.sources.folders.folder import Folder, join
from whosehand.sources.page_ids import labelled
from whosehand.sources.web.downloads import is_web_address
from whosehand.sources.xml_files import XML_SUFFIXES, Element, attribute, tag

_MASTER = re.compile(r"master|origin|archiv|preserv|max|high|^ocr-d-img$", re.IGNORECASE)
_THUMBNAIL = re.compile(r"thumb|preview|teaser|^min$", re.IGNORECASE)


@dataclass(frozen=True)
class Copy:
    """One file of a page."""

    address: str
    file: File | None
    folder: Folder
    is_image: bool
    use: str
    area: str = ""
    """The corners of the part of the image that shows the page."""


@dataclass(frozen=True)
class MetsPage:
    image: File | str
    """The scan, or its address on the web."""
    fields: dict[str, Any]
    copies: dict[File, Folder]
    """All the images at hand that show this page, and where they are."""
    layouts: list[File]


def mets_of(root: Element) -> "Element | None":
    """The `mets` element, which an OAI-PMH answer holds further down."""
    return root if tag(root) == "mets" else root.find(".//{*}mets") if tag(root) == "OAI-PMH" else None


def mets_pages(mets: Element, source: str, folder: Folder) -> list[MetsPage]:
    """The pages in their stated order. Paths are followed from `folder`."""
    files = {attribute(element, "ID"): _copy(element, folder) for element in mets.iterfind("{*}fileSec//{*}file")}
    maps = [structure for structure in mets.iter("{*}structMap") if structure.find(".//{*}fptr") is not None]
    maps.sort(key=lambda structure: attribute(structure, "TYPE").casefold() != "physical")
    divisions = list(_divisions(maps[0], files, [])) if maps else []

    best = [min((copy for copy in own if copy.is_image), key=_rank, default=None) for _, own, _ in divisions]
    pages_of = Counter((copy.address, copy.area) for copy in best if copy)
    seen = set()
    pages = []
    named = labelled(source, [label for label, _, _ in divisions])
    for (_, own, inherited), copy, fields in zip(divisions, best, named, strict=True):
        if copy and pages_of[copy.address, copy.area] > 1:  # one scan holds several pages: it is read once, whole
            if (copy.address, copy.area) in seen:
                continue
            seen.add((copy.address, copy.area))
            fields = {}
        image = _image(copy, source, folder)
        if copy and copy.area:
            try:
                fields["region"] = coordinates.region(coordinates.bounds(coordinates.outline(copy.area)))
            except PageFailed as error:
                image = File.failed(source, f"The area of this page cannot be placed. {error} Correct the file.")
        copies = {other.file: other.folder for other in own + inherited if other.file and other.is_image}
        layouts = [other.file for other in own if other.file and other.file.suffix in XML_SUFFIXES]
        pages.append(MetsPage(image, fields, copies, layouts))
    return pages


def _copy(element: Element, folder: Folder) -> Copy:
    addresses = [
        str(value).strip()
        for location in element.iterfind("{*}FLocat")
        for name, value in location.items()
        if str(name).endswith(("href", "LOCREF"))
    ]
    paths = (re.sub("^file:(//)?", "", address) for address in addresses if not is_web_address(address))
    places = (folder.locate(path) or folder.locate(unquote(path)) for path in paths)
    home, file = next(filter(None, places), (folder, None))
    address = next(filter(is_web_address, addresses), addresses[0] if addresses else attribute(element, "ID"))
    is_image = attribute(element, "MIMETYPE").casefold().startswith("image/") or has_image_suffix(address)
    uses = (attribute(holder, "USE") or attribute(holder, "ID") for holder in element.iterancestors("{*}fileGrp"))
    return Copy(address, file, home, is_image, attribute(element, "USE") or next(filter(None, uses), ""))


def _divisions(
    parent: Element, files: dict[str, Copy], inherited: list[Copy]
) -> Iterator[tuple[str, list[Copy], list[Copy]]]:
    """Each page's label, its files, and the files of what it is part of (a PDF of the whole volume)."""
    for division in sorted(parent.iterfind("{*}div"), key=_order):
        own = []
        for pointer in (inner for fptr in division.iterfind("{*}fptr") for inner in fptr.iter("{*}fptr", "{*}area")):
            if copy := files.get(attribute(pointer, "FILEID")):
                is_box = attribute(pointer, "SHAPE").upper() in ("RECT", "POLY")
                own.append(replace(copy, area=attribute(pointer, "COORDS")) if is_box else copy)
        is_page = attribute(division, "TYPE").casefold() == "page"
        has_image = any(copy.is_image for copy in own)
        below = [] if is_page and has_image else list(_divisions(division, files, inherited + own))
        if below:
            yield from below
        elif is_page or has_image:
            yield attribute(division, "ORDERLABEL") or attribute(division, "LABEL"), own, inherited


def _order(division: Element) -> float:
    order = attribute(division, "ORDER")
    return float(order) if re.fullmatch(r"[+-]?\d+(\.\d*)?", order) else math.inf


def _rank(copy: Copy) -> tuple[bool, ...]:
    """Best first: no thumbnail, at hand, on the web, the master, an image rather than a PDF made from it."""
    return (
        bool(_THUMBNAIL.search(copy.use)),
        copy.file is None,
        copy.file is None and not is_web_address(copy.address),
        not _MASTER.search(copy.use),
        copy.address.casefold().endswith(".pdf"),
        not copy.area,
    )


def _image(copy: Copy | None, source: str, folder: Folder) -> File | str:
    if copy is None:
        return File.failed(source, "The METS file names no image for this page.")
    if copy.file or is_web_address(copy.address):
        return copy.file or copy.address
    failure = f"This file is missing, though {source} names it. Put it there, or correct the path."
    return File.failed(join(folder.source, copy.address), failure)
