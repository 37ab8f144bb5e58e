"""A labelled set of pages, with the ink of each found once so that many settings can be tried on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink.handwriting import find_handwriting
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.protocol import Arrays
from whosehand.reading.scans import open_scan
from whosehand.records.entries import Entry
from whosehand.sources.gather import gather


@dataclass(frozen=True, eq=False)
class Sample:
    """One page's ink, eight pixels to a byte. `group` is the set of writers within which it is identified."""

    writer: str
    group: str
    bits: NDArray[np.uint8]

    @classmethod
    def of(cls, writer: str, ink: NDArray[np.bool_], group: str = "") -> Self:
        return cls(writer, group, np.packbits(ink, axis=1))

    @property
    def ink(self) -> NDArray[np.bool_]:
        return np.unpackbits(self.bits, axis=1).view(np.bool_)

    def signature(self, method: Patterns) -> Arrays | None:
        """None if the page holds too little writing."""
        try:
            return method.sign_ink(self.ink)
        except TooLittleWriting:
            return None


def read_samples(folder: Path, later_pages_scale: float = 1.0) -> list[Sample]:
    """The pages of `folder`/pages.csv, in order. Those after each writer's first may be resized."""
    samples, seen = [], set()
    for entry, grey in _pages(folder):
        if entry.writer in seen and later_pages_scale != 1:
            resized = cv2.resize(grey, None, fx=later_pages_scale, fy=later_pages_scale, interpolation=cv2.INTER_AREA)
            grey = np.asarray(resized, dtype=np.uint8)
        seen.add(entry.writer)
        try:
            ink = find_handwriting(grey).upright
        except TooLittleWriting:
            ink = np.zeros(grey.shape, dtype=np.bool_)
        samples.append(Sample.of(str(entry.writer), ink, entry.columns.get("group", "")))
    return samples


def _pages(folder: Path) -> Iterator[tuple[Entry, NDArray[np.uint8]]]:
    with gather([folder / "pages.csv"], known=True) as gathered:
        for found in gathered.found:
            with found.fetch() as path, path.open("rb") as file, open_scan(file) as scan:
                grey = scan.read(found.entry.page or 1, found.entry.region).pixels
            yield found.entry, grey
