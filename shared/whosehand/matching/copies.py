"""Finds pages that show the same ink. Neither is then evidence for the other.

That is so if they are the same page of one scan, or a page and a box cut from it, or two boxes that overlap; if their
files differ only in their suffix; or if their signatures are closer than one writer's pages can be.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from whosehand.matching.profiles import Labels, Profiles
from whosehand.records.entries import Entry, Region

_COPY = 0.8  # of the distance to expect between two texts from one sitting
_OVERLAP = 0.25  # of the smaller box: the boxes of neighbouring lines overlap a little
_SUFFIX = re.compile(r"(?<=[^/])\.[A-Za-z][A-Za-z0-9]{1,3}$")


def copies_among(pages: Profiles, page: Profiles) -> Labels:
    """Give the indices of those of `pages` that are other scans of one `page`, the closest first."""
    cosines = pages.vectors @ page.vectors[0]
    distances = (1 - cosines) / (1 - np.maximum(pages.reliability, page.reliability))
    close = np.flatnonzero(distances < _COPY)
    return close[np.argsort(distances[close], kind="stable")]


class SameInk:
    """Pages, numbered as they are added, among which to find those that show another's ink, going by their entries."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries: list[Entry] = []
        self._places: defaultdict[Hashable, list[int]] = defaultdict(list)
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        for place in places_of(entry):
            self._places[place].append(len(self._entries))
        self._entries.append(Entry(source=entry.source, checksum=entry.checksum, page=entry.page, region=entry.region))

    def with_page(self, entry: Entry) -> set[int]:
        near = {index for place in places_of(entry) for index in self._places.get(place, ())}
        return {index for index in near if _share_ink(self._entries[index], entry)}

    def with_own(self, index: int) -> set[int]:
        """Find those that show the ink of one of these pages, itself included."""
        return self.with_page(self._entries[index]) | {index}


def places_of(entry: Entry) -> tuple[Hashable, Hashable]:
    """Give the two values of which pages with the same ink share at least one."""
    return ("scan", entry.checksum, entry.page), ("name", _SUFFIX.sub("", entry.source), entry.page)


def _share_ink(one: Entry, other: Entry) -> bool:
    """Tell whether two entries of one page, or with like names, show the same ink.

    Two scans that were sent under the very same name may be any two pages, such as the first of two boxes.
    """
    if one.checksum != other.checksum and one.source == other.source:
        return False
    return one.region is None or other.region is None or _overlap(one.region, other.region)


def _overlap(one: Region, other: Region) -> bool:
    """Tell whether two boxes overlap enough to show the same ink.

    Boxes in pixels and boxes on a page of a stated size cannot be laid together, and are taken to overlap.
    """
    if bool(one.page_width and one.page_height) != bool(other.page_width and other.page_height):
        return True
    (left, top, right, bottom), (x0, y0, x1, y1) = _corners(one), _corners(other)
    shared = max(min(right, x1) - max(left, x0), 0) * max(min(bottom, y1) - max(top, y0), 0)
    return shared >= _OVERLAP * min((right - left) * (bottom - top), (x1 - x0) * (y1 - y0))


def _corners(box: Region) -> tuple[float, float, float, float]:
    across, down = (box.page_width, box.page_height) if box.page_width and box.page_height else (1, 1)
    return box.x / across, box.y / down, (box.x + box.width) / across, (box.y + box.height) / down
