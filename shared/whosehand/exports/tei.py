"""Hands as a TEI P5 document: a `handDesc`, a `facsimile` with zones, and a text of page beginnings and hand shifts."""

import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import BinaryIO
from urllib.parse import quote

from lxml import etree
from lxml.etree import _Element as Element

from whosehand.exports.scribes import Claim, HandRow, HandSummary, Scribe, by_page, claim_of
from whosehand.exports.statements import statement
from whosehand.exports.tables import as_text
from whosehand.records.entries import Region
from whosehand.records.exported import ExportedChange

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PROVENANCE = (
    "source",
    "page",
    "document",
    "checksum",
    "job",
    "method",
    "model",
    "references",
    "date",
    "decision_note",
)
_FARTHEST = 1e12  # keeps any box that an archive may hold finite


def write_tei(rows: Iterable[HandRow], out: BinaryIO) -> None:
    """Write one document for all the rows. The header comes first but needs them all, so the pages wait on disk."""
    edition = _Edition()
    with SpooledTemporaryFile(2**20) as surfaces, SpooledTemporaryFile(2**20) as text:
        for number, page in enumerate(by_page(rows), 1):
            surface, milestones = edition.add(number, page)
            surfaces.write(_written(surface))
            text.writelines(map(_written, milestones))
        out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<TEI xmlns="http://www.tei-c.org/ns/1.0">\n')
        out.write(_written(edition.header()))
        if surfaces.tell():
            out.write(b"<facsimile>\n")
            surfaces.seek(0)
            shutil.copyfileobj(surfaces, out)
            out.write(b"</facsimile>\n")
        out.write(b"<text><body><ab>\n")
        text.seek(0)
        shutil.copyfileobj(text, out)
        out.write(b"</ab></body></text>\n</TEI>\n")


class _Edition:
    """Turns pages into elements one by one, and remembers what the header must say of their hands."""

    def __init__(self) -> None:
        self._hands: dict[Scribe, HandSummary] = {}
        self._people: dict[str | None, str] = {None: "whosehand"}
        self._writing: Scribe | None = None
        self._begun: tuple[str | None, str] | None = None
        """A hand that has taken over within the last page, and its zone there."""

    def add(self, number: int, rows: list[HandRow]) -> tuple[Element, list[Element]]:
        """Make a page's surface, and the milestones that stand for it in the text. Passages go from the top down."""
        surface, milestones = _surface(number, rows), [_element("pb", n=rows[0].id, facs=f"#page-{number}")]
        for row in sorted(rows, key=_reading_order):
            if claim := claim_of(row):
                self._add_zones(number, row, claim, surface, milestones)
            elif self._writing and not _is_blank(row):  # or the hand before would be read as going on
                milestones.append(_element("handShift", cert="unknown", resp="#whosehand"))
                self._writing = None
        return surface, milestones

    def _add_zones(self, number: int, row: HandRow, claim: Claim, surface: Element, milestones: list[Element]) -> None:
        """Add a row's zone, and a shift to its hand where that begins: there, within it, or on the page before."""
        passage = getattr(row, "passage", None)
        zone = f"zone-{number}-{passage}" if passage else f"zone-{number}"
        hand, said = self._note(claim, (number, row.columns.get("label") or row.id))
        box = _corners(getattr(row, "box", None) or row.region, row)
        surface.append(_element("zone", id=zone, n=str(passage) if passage else None, hand=hand, **said, **box))
        begun, self._begun, at = self._begun, None, len(milestones)
        if begun and begun[0] == row.hand:
            zone, at = begun[1], 0
        if isinstance(row, ExportedChange) and row.second_hand:
            unsure = {"cert": "unknown", "resp": "#whosehand"}
            second = _corners(row.second_hand, row)
            surface.append(_element("zone", id=f"second-{number}", type="second-hand", **unsure, **second))
            if row.change_at == row.second_hand:
                self._begun = row.shared_with, f"second-{number}"
            elif row.change_at:
                zone = f"change-{number}"
                surface.append(_element("zone", id=zone, hand=hand, **said, **_corners(row.change_at, row)))
        if claim.scribe != self._writing:
            milestones.insert(at, _element("handShift", new=hand, facs=f"#{zone}", **said))
        self._writing = claim.scribe

    def header(self) -> Element:
        title = _element("titleStmt", _element("title", "Hands found with whosehand"), *self._responsible())
        publication = _element("publicationStmt", _element("p", "Unpublished. A match is evidence, not proof."))
        hands = _element("handDesc", *self._hand_notes(), hands=str(len(self._hands)))
        if not self._hands:
            hands.append(_element("p", "No hand was found."))
        identifier = _element("msIdentifier", _element("msName", "The pages of this export"))
        source = _element("sourceDesc", _element("msDesc", identifier, _element("physDesc", hands)))
        return _element("teiHeader", _element("fileDesc", title, publication, source))

    def _note(self, claim: Claim, page: tuple[int, str]) -> tuple[str, dict[str, str]]:
        """Count a page to its hand. Gives the pointer to that, and the attributes that qualify the claim."""
        hand = self._hands.setdefault(claim.scribe, HandSummary(len(self._hands) + 1))
        hand.add(claim, page, starts_run=claim.scribe != self._writing)
        who = self._people.setdefault(claim.person, f"person-{len(self._people)}")
        return f"#hand-{hand.number}", {"cert": claim.certainty, "resp": f"#{who}"}

    def _responsible(self) -> Iterator[Element]:
        for person, id in self._people.items():
            if person is None:
                did, name = "Compared the handwriting", _element("name", "whosehand", type="software")
            elif person:
                did, name = "Decided on pages or hands", _element("persName", person)
            else:
                did, name = "Labelled references", _element("name", "Whoever enrolled the pages")
            yield _element("respStmt", _element("resp", did), name, id=id)

    def _hand_notes(self) -> Iterator[Element]:
        tokens = _name_tokens(scribe.writer for scribe in self._hands if scribe.writer)
        for scribe, hand in self._hands.items():
            address = _address(scribe.authority) if scribe.authority else None
            names = [_element("name", scribe.hand, type="hand")] if scribe.hand else []
            names += [_element("persName", scribe.writer, ref=address)] if scribe.writer else []
            yield _element(
                "handNote",
                _element("p", *names),
                _element("p", _element("locusGrp", *map(_locus, hand.runs))),
                id=f"hand-{hand.number}",
                n=scribe.hand,
                scribe=tokens.get(scribe.writer or ""),
                scribeRef=address,
                cert=hand.certainty,
                resp=" ".join(f"#{self._people[person]}" for person in hand.people),
            )


def _reading_order(row: HandRow) -> tuple[float, float]:
    box = getattr(row, "box", None)
    return (box.y, box.x) if box else (0, 0)


def _surface(number: int, rows: list[HandRow]) -> Element:
    row = rows[0]
    size = _page_size(row)
    extent = {"ulx": "0", "uly": "0", "lrx": _number(size[0]), "lry": _number(size[1])} if size else {}
    ours = {name: as_text(getattr(row, name, None)) for name in (*_PROVENANCE, "confidence")}
    is_address = row.source.startswith(("http://", "https://", "s3://"))
    return _element(
        "surface",
        *(_element("note", statement(each), type="finding") for each in rows),
        *(_element("note", text, type="provenance", n=name) for name, text in ours.items() if text),
        *(_element("note", text, type="column", n=name) for name, text in row.columns.items() if text),
        _element("graphic", url=_address(row.source) if is_address else quote(row.source), n=str(row.page)),
        id=f"page-{number}",
        n=row.id,
        corresp=_address(row.canvas.id) if row.canvas else None,
        **extent,
    )


def _locus(run: list[tuple[int, str]]) -> Element:
    (_, first), (_, last) = run[0], run[-1]
    ends = {"from": first, "to": last} if all(end.isprintable() and " " not in end for end in (first, last)) else {}
    facs = " ".join(f"#page-{number}" for number, _ in run)
    return _element("locus", first if len(run) == 1 else f"{first} to {last}", facs=facs, **ends)


def _is_blank(row: HandRow) -> bool:
    return (getattr(row, "verdict", None) or row.reason).startswith("too_little_writing")


def _page_size(row: HandRow) -> tuple[float, float] | None:
    """Find the size of the page on which a row's boxes were measured, if one says."""
    for region in (getattr(row, "box", None), getattr(row, "second_hand", None), row.region):
        if region and region.page_width and region.page_height:
            return region.page_width, region.page_height
    return None


def _corners(region: Region | None, row: HandRow) -> dict[str, str]:
    """Give a box in the units of its surface. A zone without one is the whole page."""
    if region is None:
        return {}
    across = down = 1.0
    if (size := _page_size(row)) and region.page_width and region.page_height:
        across, down = size[0] / region.page_width, size[1] / region.page_height
    corners = region.x * across, region.y * down, (region.x + region.width) * across, (region.y + region.height) * down
    return dict(zip(("ulx", "uly", "lrx", "lry"), map(_number, corners), strict=True))


def _number(value: float) -> str:
    return f"{min(value, _FARTHEST):.10g}"


def _name_tokens(writers: Iterable[str]) -> dict[str, str]:
    """Give each writer a distinct XML name, which is all that `scribe` may hold."""
    tokens: dict[str, str] = {}
    taken: set[str] = set()
    for number, writer in enumerate(dict.fromkeys(writers), 1):
        plain = unicodedata.normalize("NFKD", writer).encode("ascii", "ignore").decode()
        token = "_".join(re.findall(r"[A-Za-z0-9-]+", plain))
        if not token[:1].isalpha():
            token = f"scribe_{token or number}"
        tokens[writer] = f"{token}.{number}" if token in taken else token
        taken.add(token)
    return tokens


def _address(text: str) -> str:
    """Escape what a URI may not hold, and leave the escapes that it has."""
    parts = (re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", part) for part in text.split("#", 1))
    return "#".join(quote(part, safe="%/:?@!$&'()*+,;=") for part in parts)


def _element(tag: str, *content: Element | str | None, **attributes: str | None) -> Element:
    """Make an element that holds either a text or others. It takes its namespace from the root that it is put in."""
    element = etree.Element(tag)
    for name, value in attributes.items():
        if value is not None:
            element.set(_XML_ID if name == "id" else name, NOT_XML.sub("\ufffd", value))
    for part in content:
        if isinstance(part, str):
            element.text = NOT_XML.sub("\ufffd", part)
        elif part is not None:
            element.append(part)
    return element


def _written(element: Element) -> bytes:
    return etree.tostring(element, encoding="utf-8", xml_declaration=False, pretty_print=True)
