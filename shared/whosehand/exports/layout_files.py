"""Hands as PAGE or ALTO files, in a ZIP file: a tagged copy of the user's own file for a page, or else a fresh one."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, count, takewhile
from typing import BinaryIO, Protocol
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lxml import etree
from lxml.builder import ElementMaker
from lxml.etree import _Element as Element

from whosehand.errors import UnusableInput
from whosehand.exports.layout_tags import Corners, Tag, Zone, tag_page, tagger
from whosehand.exports.scribes import HandRow, claim_of, pages_of
from whosehand.exports.statements import statement
from whosehand.exports.tei import NOT_XML
from whosehand.records.entries import LayoutFile, LayoutName, Region
from whosehand.records.exported import ExportedChange
from whosehand.sources.files import split_suffix
from whosehand.sources.page_alto.formats import format_of

_PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_ALTO = "http://www.loc.gov/standards/alto/ns-v4#"
_WHOLE = 0.0, 0.0, 1.0, 1.0
_LONGEST_NAME = 60  # characters, of up to four bytes each


class Originals(Protocol):
    """What the archive holds of the pages, each given by its scan's checksum and its number."""

    def layout(self, scan: str, page: int, format: LayoutName) -> LayoutFile | None:
        """Find the user's own file for a page."""

    def parsed(self, file: LayoutFile) -> Element:
        """Read such a file, with its comments."""

    def size(self, scan: str, page: int) -> tuple[int, int] | None:
        """Measure the upright page, if its scan can be read."""


@dataclass
class _Page:
    """What the rows say of one page of a scan."""

    source: str
    date: datetime
    size: tuple[float, float] | None = None
    parts: list[tuple[Region | None, Region | None, Tag | None]] = field(default_factory=list)
    """Each has its box, the box within which it speaks for the user's lines, and its tag. No box is the whole page."""


def write_layouts(rows: Iterable[HandRow], format: LayoutName, originals: Originals, out: BinaryIO) -> None:
    """Write a file for each page that has a hand, a writer or a file of the user's. Its regions share that file."""
    plans: dict[object, list[tuple[str, int, _Page, LayoutFile | None]]] = {}
    for (scan, number), page in _pages(rows).items():
        if (own := originals.layout(scan, number, format)) or any(tag for *_, tag in page.parts):
            plans.setdefault(own.checksum if own else (scan, number), []).append((scan, number, page, own))
    paths = [own.source if own else _fresh_path(page.source, number) for (_, number, page, own), *_ in plans.values()]
    with ZipFile(out, "w") as archive:
        for name, pages in zip(_names(paths), plans.values(), strict=True):
            root = originals.parsed(own) if (own := pages[0][3]) else None
            for scan, number, page, own in pages:
                if size := page.size or originals.size(scan, number):
                    root = (
                        _tagged(root, own, page, size)
                        if root is not None and own
                        else _fresh(format, page, number, size)
                    )
            if root is not None:
                text = etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True, pretty_print=not own)
                entry = ZipInfo(name)
                entry.create_system, entry.external_attr = 3, 0o644 << 16
                archive.writestr(entry, text, ZIP_DEFLATED)


def _pages(rows: Iterable[HandRow]) -> dict[tuple[str, int], _Page]:
    pages: dict[tuple[str, int], _Page] = {}
    for row in chain.from_iterable(map(pages_of, rows)):
        if not row.checksum:
            continue
        page = pages.setdefault((row.checksum, row.page), _Page(row.source, row.date))
        page.date, claim = max(page.date, row.date), claim_of(row)
        tag = Tag(claim.scribe.writer, claim.scribe.hand or row.hand, statement(row)) if claim else None
        box, second = getattr(row, "box", None), row.second_hand if isinstance(row, ExportedChange) else None
        is_region = row.region is not None and getattr(row, "passage", None) == 1
        parts = [(box or row.region, row.region if is_region else box or row.region, tag)]
        page.parts += [part for part in (*parts, *[(second, second, None)] * bool(second)) if part not in page.parts]
        if (found := box or second) and found.page_width and found.page_height:
            page.size = found.page_width, found.page_height
    return pages


def _corners(box: Region | None, size: tuple[float, float]) -> Corners:
    if box is None:
        return _WHOLE
    width, height = (box.page_width, box.page_height) if box.page_width and box.page_height else size
    left, top, right, bottom = box.x / width, box.y / height, (box.x + box.width) / width, (box.y + box.height) / height
    return min(left, 1), min(top, 1), min(right, 1), min(bottom, 1)


def _tagged(root: Element, own: LayoutFile, page: _Page, size: tuple[float, float]) -> Element:
    if (layout := format_of(root)) is None or own.place >= len(layout.pages):
        raise UnusableInput(f"{own.source} is not a PAGE or ALTO file with such a page. Send the right file again.")
    tag_page(layout, layout.pages[own.place], [Zone(_corners(box, size), tag) for _, box, tag in page.parts], size)
    return root


def _fresh(format: LayoutName, page: _Page, number: int, size: tuple[float, float]) -> Element:
    """Make a file with a region for each part of the page that has a tag."""
    image, (width, height) = NOT_XML.sub("\ufffd", page.source.rpartition("/")[2]), map(round, size)
    tagged = [(_corners(box, size), tag) for box, _, tag in page.parts if tag]
    boxes = [[round(side * (height if at % 2 else width)) for at, side in enumerate(corners)] for corners, _ in tagged]
    if format == "page":
        make = ElementMaker(namespace=_PAGE, nsmap={None: _PAGE})
        regions = [
            make.TextRegion(make.Coords(points=f"{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}"), id=f"passage_{at}")
            for at, (x0, y0, x1, y1) in enumerate(boxes, 1)
        ]
        date = page.date.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        metadata = make.Metadata(make.Creator("whosehand"), make.Created(date), make.LastChange(date))
        root = make.PcGts(
            metadata, make.Page(*regions, imageFilename=image, imageWidth=str(width), imageHeight=str(height))
        )
    else:
        make = ElementMaker(namespace=_ALTO, nsmap={None: _ALTO})
        regions = [make.TextBlock(ID=f"passage_{at}", **_place(*box)) for at, box in enumerate(boxes, 1)]
        description = make.Description(make.MeasurementUnit("pixel"), make.sourceImageInformation(make.fileName(image)))
        space = make.PrintSpace(*regions, **_place(0, 0, width, height))
        sheet = make.Page(space, ID="page", PHYSICAL_IMG_NR=str(number), WIDTH=str(width), HEIGHT=str(height))
        root = make.alto(description, make.Layout(sheet))
    write = tagger(root, format == "alto")
    for region, (_, tag) in zip(regions, tagged, strict=True):
        write(region, tag)
    return root


def _place(left: int, top: int, right: int, bottom: int) -> dict[str, str]:
    return {"HPOS": str(left), "VPOS": str(top), "WIDTH": str(right - left), "HEIGHT": str(bottom - top)}


def _fresh_path(source: str, number: int) -> str:
    folder, slash, _ = source.rpartition("/")
    return f"{folder}{slash}{split_suffix(source)[0][: _LONGEST_NAME - 12]}{f'-{number}' * (number > 1)}.xml"


def _names(paths: list[str]) -> Iterator[str]:
    """Name files by their paths below the folder that they share, safely and each differently."""
    split = [[_safe(part) for part in path.split("/") if part.strip(". ")] or ["page.xml"] for path in paths]
    levels = zip(*(parts[:-1] for parts in split), strict=False)
    shared, taken = len(list(takewhile(lambda level: len(set(level)) == 1, levels))), set[str]()
    for parts in split:
        stem, suffix = os.path.splitext("/".join(parts[shared:][-8:]))  # noqa: PTH122
        names = (f"{stem}{f' ({number})' * (number > 1)}{suffix}" for number in count(1))
        taken.add((name := next(name for name in names if name.casefold() not in taken)).casefold())
        yield name


def _safe(part: str) -> str:
    return re.sub(r'[\x00-\x1f\\:*?"<>|]', "_", part)[-_LONGEST_NAME:]
