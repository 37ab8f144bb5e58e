"""The openly licensed pages that the shipped models are fitted on, with their publishers' line outlines."""

import csv
import hashlib
import io
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from lxml import etree
from numpy.typing import NDArray
from PIL import Image, ImageOps

from whosehand.errors import UnusableInput

Outline = NDArray[np.float64]
"""The corners of a polygon, of shape (corners, 2): x and y in pixels."""

_LONGEST_SIDE = 2600
_HELD_OUT_EVERY = 5
_NO_TEXT = ("DropCapital", "Graphic", "Decoration", "Stamp", "Seal", "DigitizationArtefact", "Damage", "Music")


@dataclass(frozen=True)
class Layout:
    """What a publisher outlined on a page."""

    lines: list[Outline]
    text_zones: list[Outline]
    """Blocks that hold text, whether or not it was transcribed."""
    other_zones: list[Outline]
    """Initials, pictures, stamps, rulers and the like."""


@dataclass(frozen=True)
class OpenPage:
    """One page of the open sets. `image` and `layout` are paths in `folder` or, given a `commit`, in that clone."""

    collection: Literal["corpus", "cursive", "copiste"]
    document: str
    printed: bool
    folder: Path
    image: str
    layout: str = ""
    commit: str = ""

    @property
    def key(self) -> str:
        """A name for files that are made from this page."""
        return hashlib.sha256(f"{self.document}/{self.image}".encode()).hexdigest()[:16]

    @property
    def held_out(self) -> bool:
        """Whether its document is among the fifth that nothing is fitted on, so that figures can be reported for it."""
        return hashlib.sha256(self.document.encode()).digest()[0] % _HELD_OUT_EVERY == 0

    def read(self) -> tuple[NDArray[np.uint8], Layout | None]:
        """The page in grey, at most 2,600 pixels long, and its layout at that size if it has one that fits it."""
        with Image.open(io.BytesIO(self._bytes(self.image))) as image:
            image.draft("L", (image.width // 2, image.height // 2) if max(image.size) > 2 * _LONGEST_SIDE else None)
            grey = np.asarray(ImageOps.exif_transpose(image).convert("L"))
        if (zoom := _LONGEST_SIDE / max(grey.shape)) < 1:
            grey = np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.uint8)
        return grey, read_layout(self._bytes(self.layout), grey.shape[::-1]) if self.layout else None

    def _bytes(self, path: str) -> bytes:
        if not self.commit:
            return (self.folder / path).read_bytes()
        done = subprocess.run(["git", "-C", self.folder, "show", f"{self.commit}:{path}"], capture_output=True)
        if done.returncode:
            raise UnusableInput(f"The clone in {self.folder} does not give {path}: {done.stderr.decode().strip()}")
        return done.stdout


def open_pages(data: Path, clones: Path) -> list[OpenPage]:
    """List the pages of `corpus.csv`, `cursive` and `copiste` in `data`. `clones` holds each OWNER/REPOSITORY."""
    pages = [
        OpenPage(
            "corpus",
            row["document"],
            row["kind"] != "handwriting",
            clones / row["repo"],
            row["path"],
            row["layout"],
            row["commit"],
        )
        for row in _rows(data / "corpus.csv")
    ]
    for row in _rows(data / "cursive" / "pages.csv"):
        layout = str(Path(row["file"]).with_suffix(".xml"))
        pages.append(OpenPage("cursive", row["document"], False, data / "cursive", row["file"], layout))
    for row in _rows(data / "copiste" / "pages.csv"):
        pages.append(OpenPage("copiste", row["document"], False, data / "copiste", row["file"]))
    return pages


def read_layout(xml: bytes, size: tuple[int, ...]) -> Layout | None:
    """Read an ALTO or PAGE file for an image of `size` (width, height); None if it was drawn on another shape."""
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    page = next(root.iter("{*}Page"))
    declared = [float(page.get(alto) or page.get(other) or 1) for alto, other in _SIZE_ATTRIBUTES]
    zoom = np.divide(size, declared)
    if abs(zoom[0] / zoom[1] - 1) > 0.02:
        return None
    without_text = {tag.get("ID") for tag in root.iter("{*}OtherTag") if tag.get("LABEL", "").startswith(_NO_TEXT)}
    layout = Layout([], [], [])
    for zone in root.iter("{*}TextBlock", "{*}TextRegion"):
        if zone.get("TAGREFS", "") in without_text:
            layout.other_zones.extend(outline * zoom for outline in _outline(zone))
        else:
            layout.text_zones.extend(outline * zoom for outline in _outline(zone))
            layout.lines.extend(outline * zoom for line in zone.iter("{*}TextLine") for outline in _outline(line))
    return layout


def filled(outlines: list[Outline], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A mask of `shape` that is True within any of the outlines."""
    mask = np.zeros(shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [outline.round().astype(np.int32)], (1,))
    return mask.view(np.bool_)


_SIZE_ATTRIBUTES = ("WIDTH", "imageWidth"), ("HEIGHT", "imageHeight")


def _outline(element: etree._Element) -> Iterator[Outline]:
    for shape in (*element.iterfind("{*}Shape/{*}Polygon"), *element.iterfind("{*}Coords")):
        numbers = (shape.get("POINTS") or shape.get("points") or "").replace(",", " ").split()
        if len(numbers) >= 6:
            yield np.array(numbers, np.float64).reshape(-1, 2)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
