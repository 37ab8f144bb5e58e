"""Exported rows as a IIIF Presentation 3 AnnotationPage, which follows the W3C Web Annotation model."""

import base64
import hashlib
import html
import json
import math
from collections.abc import Iterable
from datetime import UTC
from typing import BinaryIO
from urllib.parse import quote

from whosehand.exports import columns
from whosehand.exports.statements import statement
from whosehand.exports.tables import as_text
from whosehand.records.entries import Region
from whosehand.records.exported import Exported
from whosehand.records.rows import Kind

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
BASE = "https://whosehand.invalid"
"""IIIF wants HTTP ids. This reserved name never resolves; whoever publishes the file puts their own in its place."""

_FARTHEST = 1e12  # keeps any box that an archive may hold finite
_MEDIA_FRAGMENTS = "http://www.w3.org/TR/media-frags/"
_PAGE_FRAGMENTS = "http://tools.ietf.org/rfc/rfc3778"


def write_annotations(rows: Iterable[Exported], out: BinaryIO, kind: Kind) -> None:
    """Write one annotation for each row, in order. Ids come from the content, so the same rows give the same file."""
    out.write(f'{{"@context": "{CONTEXT}", "type": "AnnotationPage", "items": ['.encode())
    so_far = hashlib.sha256()
    for number, row in enumerate(rows):
        so_far.update(row.model_dump_json().encode())
        annotation = _annotation(row, f"{BASE}/annotations/{so_far.hexdigest()[:32]}", kind)
        out.write((b",\n" if number else b"\n") + json.dumps(annotation, ensure_ascii=False).encode())
    out.write(f'\n], "id": "{BASE}/annotation-pages/{so_far.hexdigest()[:32]}"}}\n'.encode())


def _annotation(row: Exported, id: str, kind: Kind) -> dict[str, object]:
    own = list(row.columns)
    cells = zip(columns.header(own, kind), map(as_text, columns.cells(row, own, kind)), strict=True)
    return {
        "id": id,
        "type": "Annotation",
        "motivation": "commenting",
        "label": _plain(row.id),
        "created": row.date.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "creator": _creator(row),
        "body": {"type": "TextualBody", "format": "text/plain", "language": "en", "value": statement(row)},
        "target": _target(row),
        "metadata": [{"label": _plain(name), "value": _not_markup(text)} for name, text in cells if text],
    }


def _plain(text: str) -> dict[str, list[str]]:
    return {"none": [text]}


def _not_markup(text: str) -> dict[str, list[str]]:
    """Keep text from being read as markup.

    Viewers take a metadata value in angle brackets for HTML, so such text is escaped inside real HTML.
    """
    looks_like_html = text.startswith("<") and text.endswith(">")
    return _plain(f"<span>{html.escape(text)}</span>" if looks_like_html else text)


def _creator(row: Exported) -> dict[str, str]:
    if row.decided_by == "machine":
        used = f", method {row.method}, model {row.model}" if row.model else ""
        return {"type": "Software", "name": f"whosehand{used}"}
    return {"type": "Person", "name": row.person} if row.person else {"type": "Person"}


def _target(row: Exported) -> object:
    region = getattr(row, "box", None) or row.region
    if canvas := row.canvas:
        if canvas.part:  # the page, or its region, is what is shown there
            return f"{canvas.id}#xywh={canvas.part.replace('pct:', 'percent:')}"
        return f"{canvas.id}#xywh={_box(region, canvas.width, canvas.height)}" if region else canvas.id
    selector: dict[str, object] = dict(_fragment(_PAGE_FRAGMENTS, f"page={row.page}"))
    if region and region.page_width and region.page_height:
        selector["refinedBy"] = _fragment(_MEDIA_FRAGMENTS, f"xywh=percent:{_box(region, 100, 100)}")
    elif region:
        selector["refinedBy"] = _fragment(_MEDIA_FRAGMENTS, f"xywh={_box(region, math.inf, math.inf)}")
    return {"type": "SpecificResource", "source": _scan_name(row), "selector": selector}


def _fragment(standard: str, value: str) -> dict[str, str]:
    return {"type": "FragmentSelector", "conformsTo": standard, "value": value}


def _scan_name(row: Exported) -> str:
    """Name a scan.

    A scan that has no canvas is named by its content (RFC 6920) or, if it never arrived, by its path.
    """
    if row.checksum:
        return "ni:///sha-256;" + base64.urlsafe_b64encode(bytes.fromhex(row.checksum)).decode().rstrip("=")
    return f"{BASE}/scans/{quote(row.source, safe='')}"


def _box(region: Region, width: float, height: float) -> str:
    """Find the smallest box of whole units that holds `region`, on a page of the given size."""
    declared = region.page_width and region.page_height
    x, w = _span(region.x, region.width, region.page_width if declared else None, width)
    y, h = _span(region.y, region.height, region.page_height if declared else None, height)
    return f"{x},{y},{w},{h}"


def _span(start: float, length: float, measured_on: float | None, extent: float) -> tuple[int, int]:
    scale = min(extent / measured_on, _FARTHEST) if measured_on else 1
    extent = min(extent, _FARTHEST)
    first = math.floor(round(min(start * scale, extent - 1), 6))
    return first, max(1, math.ceil(round(min((start + length) * scale, extent), 6)) - first)
