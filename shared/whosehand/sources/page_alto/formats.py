"""Where PAGE and ALTO each keep a page's image, regions, words and writers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress

from whosehand.errors import PageFailed
from whosehand.records.entries import Region, Word
from whosehand.sources import coordinates
from whosehand.sources.xml_files import Element, attribute, tag


class LayoutFormat(ABC):
    """One XML file's way of describing pages. A fault in the coordinates raises `PageFailed`."""

    id_attribute: str
    size_attributes: tuple[str, str]
    word_tag: str

    def __init__(self, root: Element) -> None:
        self.root = root
        self.pages = root.findall(".//{*}Page")

    @abstractmethod
    def image_name(self) -> str: ...

    @abstractmethod
    def regions(self, page: Element) -> list[Element]:
        """The regions of text, in reading order."""

    @abstractmethod
    def geometry(self, element: Element) -> tuple[list[float], coordinates.Outline]:
        """The box and the outline."""

    @abstractmethod
    def text(self, word: Element) -> str: ...

    @abstractmethod
    def writer(self, element: Element) -> str | None: ...

    def size(self, page: Element) -> coordinates.Size | None:
        size = coordinates.numbers(" ".join(attribute(page, name) for name in self.size_attributes))
        if len(size) > 2:
            raise PageFailed("Its page size has a comma in it.")
        return (size[0], size[1]) if len(size) == 2 and min(size) > 0 else None

    def region(self, page: Element, element: Element) -> Region:
        box, outline = self.geometry(element)
        return coordinates.region(box, self.size(page), outline)

    def words(self, page: Element, within: Element) -> Iterator[Word]:
        """The words that have a box and a text."""
        for word in within.iter(f"{{*}}{self.word_tag}"):
            if text := self.text(word).strip():
                with suppress(PageFailed):
                    yield Word(text=text, region=coordinates.region(self.geometry(word)[0], self.size(page)))


class PageXml(LayoutFormat):
    id_attribute = "id"
    size_attributes = ("imageWidth", "imageHeight")
    word_tag = "Word"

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

    def geometry(self, element: Element) -> tuple[list[float], coordinates.Outline]:
        points = [attribute(coords, "points") for coords in element.iterfind("{*}Coords")]
        points += [f"{point.get('x')},{point.get('y')}" for point in element.iterfind("{*}Coords/{*}Point")]  # to 2010
        outline = coordinates.outline(" ".join(points))
        return coordinates.bounds(outline), outline

    def text(self, word: Element) -> str:
        readings = sorted(word.iterfind("{*}TextEquiv"), key=_index)
        return readings[0].findtext("{*}Unicode") or "" if readings else ""

    def writer(self, element: Element) -> str | None:
        for own in element.iterfind("{*}UserDefined/{*}UserAttribute"):
            if attribute(own, "name").casefold() == "writer":
                return attribute(own, "value") or None
        typed = re.search(r"\bstructure\s*\{[^{}]*?\btype:([^;{}]*)", attribute(element, "custom"))
        # Transkribus writes a space or a semicolon in a tag as \u0020 or \u003b.
        return (
            _named(re.sub(r"\\u(00[2-7][0-9a-fA-F])", lambda code: chr(int(code[1], 16)), typed[1])) if typed else None
        )


class Alto(LayoutFormat):
    id_attribute = "ID"
    size_attributes = ("WIDTH", "HEIGHT")
    word_tag = "String"

    def __init__(self, root: Element) -> None:
        super().__init__(root)
        self._unit = (root.findtext("{*}Description/{*}MeasurementUnit") or "an unstated unit").strip()
        self._labels = {attribute(label, "ID"): attribute(label, "LABEL") for label in root.iterfind("{*}Tags/*")}

    def image_name(self) -> str:
        return (self.root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or "").strip()

    def size(self, page: Element) -> coordinates.Size | None:
        size = super().size(page)
        if size is None and self._unit.casefold() != "pixel":
            raise PageFailed(f"It measures in {self._unit}, and its Page has no WIDTH and HEIGHT to scale by.")
        return size

    def regions(self, page: Element) -> list[Element]:
        return list(page.iter("{*}TextBlock"))

    def geometry(self, element: Element) -> tuple[list[float], coordinates.Outline]:
        polygon = element.find("{*}Shape/{*}Polygon")
        outline = coordinates.outline(attribute(polygon, "POINTS")) if polygon is not None else ()
        sides = [attribute(element, name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
        return coordinates.numbers(" ".join(sides)) if all(sides) else coordinates.bounds(outline), outline

    def text(self, word: Element) -> str:
        content = attribute(word, "CONTENT")
        return "" if " " in content else content  # some tools put a whole line in one String

    def writer(self, element: Element) -> str | None:
        names = (_named(self._labels.get(reference, "")) for reference in attribute(element, "TAGREFS").split())
        return next(filter(None, names), None)


def format_of(root: Element) -> LayoutFormat | None:
    """The reader for a PAGE or ALTO file that describes a page; none for other XML."""
    layout_format = PageXml(root) if tag(root) == "PcGts" else Alto(root) if tag(root) == "alto" else None
    return layout_format if layout_format and layout_format.pages else None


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
