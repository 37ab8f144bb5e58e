"""What a user submits: scans, or pages and regions of them, under the user's own names."""

from typing import Any, Literal

from pydantic import Field

from whosehand.records.base import LONGEST_TEXT, Checksum, Name, Record, Text

_LONGEST_SOURCE = LONGEST_TEXT - 100  # an id is made of it, a page number and a box
_MOST_UNITS = 10**9


class Region(Record):
    """A box on the upright page, with an optional outline inside it.

    The numbers are pixels of the full-size scan. Where `page_width` and `page_height` are given, they are
    measured on a page of that size instead, and are scaled to the scan when it is read.
    """

    x: float = Field(ge=0)
    y: float = Field(ge=0)
    width: float = Field(gt=0)
    height: float = Field(gt=0)
    page_width: float | None = Field(default=None, gt=0)
    page_height: float | None = Field(default=None, gt=0)
    outline: tuple[tuple[float, float], ...] = Field(default=(), max_length=100_000)
    rotation: float = Field(
        default=0, ge=0, lt=360, description="Degrees by which the cut is turned clockwise, to level its writing."
    )


class Word(Record):
    """A word's text, and where it stands on the page."""

    text: Text
    region: Region


class Canvas(Record):
    """The IIIF canvas that a page was fetched from, so that answers can be laid on it."""

    id: Text
    manifest: Text
    width: int
    height: int
    part: Text | None = Field(
        default=None,
        description="The `x,y,w,h` of the canvas that the page covers; left out, all of it. "
        "An entry's own region is the part of the image that is shown there.",
    )


class Entry(Record):
    """One scan, or one page or region of it, as the user described it."""

    source: Text
    checksum: Checksum | None = Field(default=None, description="SHA-256 of the scan, once it is stored.")
    page: int | None = Field(default=None, ge=1, le=1_000_000, description="Left out: every page of the scan.")
    id: Text | None = None
    writer: Name | None = None
    document: Text | None = None
    word: Text | None = Field(default=None, description="The text, where the whole image is one word.")
    words: tuple[Word, ...] = ()
    region: Region | None = None
    canvas: Canvas | None = None
    columns: dict[Text, Text] = Field(default={}, description="The user's other columns, in their order.")
    failure: Text | None = Field(default=None, description="Why the scan could not be sent. It gets a failed row.")

    @property
    def names(self) -> dict[str, Any]:
        """The columns that name it in a row."""
        return {"id": self.id or self.source, "source": self.source, "page": self.page or 1}

    @property
    def description(self) -> dict[str, Any]:
        """The other fields that an exported row repeats. A writer given with the entry is one of the user's columns."""
        label = {"writer": self.writer} if self.writer and "writer" not in self.columns else {}
        fields = {name: getattr(self, name) for name in ("checksum", "document", "region", "canvas")}
        return fields | {"columns": self.columns | label}

    def passage(self, box: Region) -> "Entry":
        """Give the entry of one passage of this page: a region, of the same document, that has no label."""
        name = f"{self.names['id']}@{box.x:.0f},{box.y:.0f},{box.width:.0f},{box.height:.0f}"
        canvas = None if self.canvas and self.canvas.part else self.canvas
        own = {"id": name, "region": box, "canvas": canvas, "writer": None, "word": None, "words": ()}
        return self.model_copy(update=own)

    def check_limits(self) -> None:
        """Raise `ValueError` if the entry is past what a new job accepts. Stored entries may be, and are still read."""
        if len(self.id or "") > LONGEST_TEXT or (not self.id and len(self.source) > _LONGEST_SOURCE):
            raise ValueError(f"{self.source[:60]}… is too long a name: the limit is {_LONGEST_SOURCE:,} characters")
        regions = [*filter(None, [self.region]), *(word.region for word in self.words)]
        sides = [side for each in regions for side in (each.page_width, each.page_height) if side is not None]
        numbers = [*sides, *((self.canvas.width, self.canvas.height) if self.canvas else ())]
        for each in regions:
            numbers += [
                each.x,
                each.y,
                each.width,
                each.height,
                *(number for point in each.outline for number in point),
            ]
        if any(abs(number) > _MOST_UNITS for number in numbers) or any(side < 1 / _MOST_UNITS for side in sides):
            raise ValueError(f"the box or page size of {self.source} is past the limit of {_MOST_UNITS:,} units")


LayoutName = Literal["page", "alto"]


class LayoutFile(Record):
    """A PAGE or ALTO file that describes one page of a scan. It is stored as scans are, for exports to tag."""

    source: Text
    checksum: Checksum = Field(description="SHA-256 of the file.")
    format: LayoutName
    scan: Checksum = Field(description="SHA-256 of the scan that it describes.")
    page: int = Field(default=1, ge=1, le=1_000_000, description="The page of that scan.")
    place: int = Field(default=0, ge=0, le=1_000_000, description="Which of the file's pages that is, from 0.")


class LeftOut(Record):
    """A file that was passed over, and why."""

    source: Text
    reason: Text
