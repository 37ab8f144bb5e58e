"""Finds a page's image, regions, words and writers where PAGE and ALTO each keep them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress

from whosehand.errors import PageFailed
from whosehand.records.entries import LayoutName, Region, Word
from whosehand.sources import coordinates
from whosehand.sources.xml_files import Element, attribute, tag

Geometry = tuple[list[float], coordinates.Outline]
"""A box as x, y, width and height, and the outline in it, which may be empty."""


class LayoutFormat(ABC):
    """One XML file's way of describing pages. A fault in the coordinates raises `PageFailed`."""

    name: LayoutName
    id_attribute: str
    size_attributes: tuple[str, str]
    word_tag: str
    part_tags: tuple[str, ...]
    """What a region or a line is made of."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.pages = root.findall(".//{*}Page")

    @abstractmethod
    def image_name(self) -> str: ...

    @abstractmethod
    def regions(self, page: Element) -> list[Element]:
        """List the regions of text, in reading order."""

    @abstractmethod
    def stated_geometry(self, element: Element) -> Geometry | None:
        """Read the box and the outline that an element itself has."""

    @abstractmethod
    def rotation(self, element: Element) -> float:
        """Read the degrees by which a page, region or line must be turned clockwise for its writing to be level."""

    @abstractmethod
    def text(self, word: Element) -> str: ...

    @abstractmethod
    def writer(self, element: Element) -> str | None: ...

    @abstractmethod
    def type_of(self, element: Element) -> str:
        """Give the type or types that a transcription tool has given a region or a line."""

    def size(self, page: Element) -> coordinates.Size | None:
        size = coordinates.numbers(" ".join(attribute(page, name) for name in self.size_attributes))
        if len(size) > 2:
            raise PageFailed("Its page size has a comma in it.")
        return (size[0], size[1]) if len(size) == 2 and min(size) > 0 else None

    def geometry(self, element: Element) -> Geometry:
        """Give the box and the outline. An element with none, or an empty one, is the hull of its lines or words."""
        stated = self.stated_geometry(element)
        if stated and min(stated[0][2:], default=0) > 0:
            return stated
        points: list[tuple[float, float]] = []
        for part in element.iterdescendants(*(f"{{*}}{name}" for name in self.part_tags)):
            if (inner := self.stated_geometry(part)) and len(inner[0]) == 4 and min(inner[0][2:]) > 0:
                x, y, width, height = inner[0]
                points += inner[1] or [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        if stated and not points:
            return stated
        return coordinates.bounds(tuple(points)), coordinates.hull(tuple(points))

    def region(self, page: Element, element: Element) -> Region:
        box, outline = self.geometry(element)
        return coordinates.region(box, self.size(page), outline, self.rotation(element))

    def page_rotation(self, page: Element) -> float:
        """Give the turn that levels a whole page: the one that all its regions share, or else its own."""
        turns = {coordinates.rotation(self.rotation(region)) for region in self.regions(page)}
        return turns.pop() if len(turns) == 1 else coordinates.rotation(self.rotation(page))

    def words(self, page: Element, within: Element) -> Iterator[Word]:
        """Yield the words that have a box and a text."""
        for word in within.iter(f"{{*}}{self.word_tag}"):
            if text := self.text(word).strip():
                with suppress(PageFailed):
                    yield Word(text=text, region=coordinates.region(self.geometry(word)[0], self.size(page)))


class PageXml(LayoutFormat):
    """PAGE XML, in any version of its schema."""

    name = "page"
    id_attribute = "id"
    size_attributes = ("imageWidth", "imageHeight")
    word_tag = "Word"
    part_tags = ("TextLine", "Word")

    def image_name(self) -> str:
        return attribute(self.pages[0], "imageFilename")

    def regions(self, page: Element) -> list[Element]:
        stated = page.find("{*}ReadingOrder")
        order = {name: place for place, name in enumerate(_reading_order(stated))} if stated is not None else {}
        regions = [
            region
            for region in page.iter("{*}TextRegion", "{*}TableCell")
            if region.find("{*}TextLine") is not None or region.find("{*}TextRegion") is None
        ]
        return sorted(regions, key=lambda region: order.get(attribute(region, "id"), len(order)))

    def stated_geometry(self, element: Element) -> Geometry | None:
        points = [attribute(coords, "points") for coords in element.iterfind("{*}Coords")]
        points += [f"{point.get('x')},{point.get('y')}" for point in element.iterfind("{*}Coords/{*}Point")]  # to 2010
        outline = coordinates.outline(" ".join(points))
        return (coordinates.bounds(outline), outline) if outline else None

    def rotation(self, element: Element) -> float:
        # Tools write orientation="0.0" on every region, so only another value takes the place of the page's.
        skew = next(filter(None, _angles(element, "orientation")), 0)
        return skew + next(_angles(element, "readingOrientation"), 0)

    def text(self, word: Element) -> str:
        readings = sorted(word.iterfind("{*}TextEquiv"), key=_index)
        return readings[0].findtext("{*}Unicode") or "" if readings else ""

    def writer(self, element: Element) -> str | None:
        for own in element.iterfind("{*}UserDefined/{*}UserAttribute"):
            if attribute(own, "name").casefold() == "writer":
                return attribute(own, "value") or None
        return _named(self.type_of(element)) or _custom(element, "whosehand", "writer").strip() or None

    def type_of(self, element: Element) -> str:
        return _custom(element, "structure", "type")


class Alto(LayoutFormat):
    """ALTO, in any version of its schema."""

    name = "alto"
    id_attribute = "ID"
    size_attributes = ("WIDTH", "HEIGHT")
    word_tag = "String"
    part_tags = ("TextLine", "String")

    def __init__(self, root: Element) -> None:
        super().__init__(root)
        self._unit = (root.findtext("{*}Description/{*}MeasurementUnit") or "an unstated unit").strip()
        self._labels = {attribute(label, "ID"): attribute(label, "LABEL") for label in root.iterfind("{*}Tags/{*}*")}

    def image_name(self) -> str:
        return (self.root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or "").strip()

    def size(self, page: Element) -> coordinates.Size | None:
        size = super().size(page)
        if size is None and self._unit.casefold() != "pixel":
            raise PageFailed(f"It measures in {self._unit}, and its Page has no WIDTH and HEIGHT to scale by.")
        return size

    def regions(self, page: Element) -> list[Element]:
        return list(page.iter("{*}TextBlock"))

    def stated_geometry(self, element: Element) -> Geometry | None:
        polygon = element.find("{*}Shape/{*}Polygon")
        outline = coordinates.outline(attribute(polygon, "POINTS")) if polygon is not None else ()
        sides = [attribute(element, name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
        if all(sides):
            return coordinates.numbers(" ".join(sides)), outline
        return (coordinates.bounds(outline), outline) if outline else None

    def rotation(self, element: Element) -> float:
        return next(_angles(element, "ROTATION"), 0)  # how far the text lies turned counterclockwise

    def text(self, word: Element) -> str:
        content = attribute(word, "CONTENT")
        return "" if " " in content else content  # some tools put a whole line in one String

    def writer(self, element: Element) -> str | None:
        names = (_named(self._labels.get(reference, "")) for reference in attribute(element, "TAGREFS").split())
        return next(filter(None, names), None)

    def type_of(self, element: Element) -> str:
        return " ".join(self._labels.get(reference, "") for reference in attribute(element, "TAGREFS").split())


def format_of(root: Element) -> LayoutFormat | None:
    """Choose the reader for a PAGE or ALTO file that describes a page; none for other XML."""
    layout_format = PageXml(root) if tag(root) == "PcGts" else Alto(root) if tag(root) == "alto" else None
    return layout_format if layout_format and layout_format.pages else None


def _angles(element: Element, name: str) -> Iterator[float]:
    """Yield the angles that an element and those around it state, innermost first."""
    for holder in (element, *element.iterancestors()):
        if stated := attribute(holder, name):
            yield from coordinates.numbers(stated.replace(",", "."))[:1]


def _custom(element: Element, tag: str, name: str) -> str:
    """Read one property of one tag in PAGE's `custom`. Transkribus writes a space or a semicolon there as an escape."""
    found = re.search(rf"\b{tag}\s*\{{[^{{}}]*?\b{name}:([^;{{}}]*)", attribute(element, "custom"))
    return re.sub(r"\\u(00[2-7][0-9a-fA-F])", lambda code: chr(int(code[1], 16)), found[1]) if found else ""


def _named(label: str) -> str | None:
    kind, _, name = label.partition(":")
    return name.strip() or None if kind.strip().casefold() == "writer" else None


def _index(element: Element) -> float:
    index = attribute(element, "index")
    return float(index) if index.isdecimal() else float("inf")


def _reading_order(group: Element) -> Iterator[str]:
    for member in sorted(group, key=_index):
        if name := attribute(member, "regionRef"):
            yield name
        yield from _reading_order(member)
