"""Tags the regions and lines of a PAGE or ALTO file with their writers and hands, and changes nothing else."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from whosehand.errors import PageFailed
from whosehand.exports.tei import NOT_XML
from whosehand.sources.page_alto.formats import Alto, LayoutFormat
from whosehand.sources.xml_files import attribute

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the page's width and height."""

_OURS = "whosehand_"  # begins the id of each ALTO tag that was added here
_OUR_TAG = re.compile(
    r"(?:\s*structure \{type:(?:writer|hand):([^;{}]*);\} (?=whosehand \{[^{}]*?:\1;))?\s*whosehand \{[^{}]*\}"
)
_MOST_OF_A_REGION = 0.9
_SAME_SHAPE = 0.05


class Tag(NamedTuple):
    """What is said of some writing. Either name may be missing."""

    writer: str | None
    hand: str | None
    finding: str
    """A sentence that says who decided, and how surely."""

    @property
    def label(self) -> str:
        return f"writer:{self.writer}" if self.writer else f"hand:{self.hand}"


class Zone(NamedTuple):
    """A part of a page. Without a tag, nothing is known of it, not even that it is in the hand around it."""

    corners: Corners
    tag: Tag | None


def tag_page(layout: LayoutFormat, page: Element, zones: Sequence[Zone], scan_size: tuple[float, float]) -> None:
    """Tag each line by the smallest zone that holds most of it, and each region whose lines are nearly all one hand's.

    Tags from an earlier export are replaced. A writer whom the user has tagged stands, for a region and its lines. A
    file for a page of another shape than the scan cannot be laid on it, and gets no tags.
    """
    regions = layout.regions(page)
    for element in (*regions, *page.iter("{*}TextLine")):
        _untag(element)
    _drop_unused_tags(layout.root)
    try:
        width, height = layout.size(page) or scan_size
    except PageFailed:
        return
    if abs(width / height * scan_size[1] / scan_size[0] - 1) > _SAME_SHAPE:
        return

    def corners(element: Element) -> Corners:
        with suppress(PageFailed, ValueError):
            x, y, across, down = layout.geometry(element)[0]
            return x / width, y / height, (x + across) / width, (y + down) / height
        return 0, 0, 0, 0

    write = tagger(layout.root, isinstance(layout, Alto))
    for region in (region for region in regions if not layout.writer(region)):
        lengths = defaultdict[Tag | None, float](float)
        for line in region.iterfind("{*}TextLine"):
            if not layout.writer(line) and "interlinear" not in layout.type_of(line).casefold():
                tag = _tag_at(box := corners(line), zones)
                lengths[tag] += box[2] - box[0]
                if tag:
                    write(line, tag)
        if not lengths:  # then the zones that lie in it stand for its lines
            box = corners(region)
            if around := _tag_at(box, zones):
                lengths[around] = _shared(box, box)
            for zone in zones:
                if zone.tag != around and _shared(box, zone.corners) > 0.5 * _shared(zone.corners, zone.corners):
                    lengths[zone.tag] += _shared(box, zone.corners)
        tag = max(lengths, key=lengths.__getitem__, default=None)
        if tag and lengths[tag] >= _MOST_OF_A_REGION * sum(lengths.values()):
            write(region, tag)


def _tag_at(box: Corners, zones: Sequence[Zone]) -> Tag | None:
    holders = [zone for zone in zones if _shared(box, zone.corners) > 0.5 * _shared(box, box)]
    return min(holders, key=lambda zone: _shared(zone.corners, zone.corners)).tag if holders else None


def _shared(one: Corners, other: Corners) -> float:
    across, down = (min(one[at + 2], other[at + 2]) - max(one[at], other[at]) for at in (0, 1))
    return max(across, 0) * max(down, 0)


def tagger(root: Element, is_alto: bool) -> Callable[[Element, Tag], None]:
    """Give the function that tags an element of one file."""
    return _alto_writer(root) if is_alto else _write_custom


def _drop_unused_tags(root: Element) -> None:
    """Remove the ALTO tags of an earlier export to which nothing refers any longer."""
    used = {name for element in root.iter("{*}*") for name in attribute(element, "TAGREFS").split()}
    for tags in root.iterfind("{*}Tags"):
        for tag in tags.findall("{*}OtherTag"):
            if attribute(tag, "ID").startswith(_OURS) and attribute(tag, "ID") not in used:
                tags.remove(tag)


def _untag(element: Element) -> None:
    references = attribute(element, "TAGREFS").split()
    kept = " ".join(name for name in references if not name.startswith(_OURS))
    custom, changes = _OUR_TAG.subn("", element.get("custom") or "")
    for name, value, has_changed in (
        ("TAGREFS", kept, len(kept.split()) < len(references)),
        ("custom", custom, changes),
    ):
        if has_changed and value:
            element.set(name, value)
        elif has_changed:
            del element.attrib[name]


def _write_custom(element: Element, tag: Tag) -> None:
    """Tag an element of PAGE. Its type becomes the label, unless it has one already."""
    custom = element.get("custom") or ""
    fields = "".join(f"{name}:{_escaped(value)};" for name, value in tag._asdict().items() if value)
    has_type = element.get("type") or re.search(r"\bstructure\s*\{", custom)
    kind, _, name = tag.label.partition(":")
    structure = "" if has_type else f"structure {{type:{kind}:{_escaped(name)};}}"
    element.set("custom", " ".join(filter(None, (custom, structure, f"whosehand {{{fields}}}"))))


def _escaped(text: str) -> str:
    """Escape what would end a value, as Transkribus does."""
    return re.sub(r"[\\;{}: ]", lambda found: f"\\u{ord(found[0]):04x}", NOT_XML.sub("\ufffd", text))


def _alto_writer(root: Element) -> Callable[[Element, Tag], None]:
    taken, ids = {attribute(element, "ID") for element in root.iter("{*}*")}, dict[Tag, str]()
    namespace = str(root.tag).removesuffix("alto")

    def write(element: Element, tag: Tag) -> None:
        if tag not in ids:
            if (tags := root.find("{*}Tags")) is None:
                tags = etree.Element(f"{namespace}Tags")
                next(root.iterchildren("{*}ReadingOrder", "{*}Layout"), root[-1]).addprevious(tags)
            ids[tag] = next(name for number in count(1) if (name := f"{_OURS}{number}") not in taken)
            taken.add(ids[tag])
            said = {"ID": ids[tag], "LABEL": tag.label, "DESCRIPTION": tag.finding}
            etree.SubElement(
                tags, f"{namespace}OtherTag", {name: NOT_XML.sub("\ufffd", text) for name, text in said.items()}
            )
        element.set("TAGREFS", f"{attribute(element, 'TAGREFS')} {ids[tag]}".strip())

    return write
