"""Cuts a page's handwriting, in any layout, into phrases: runs of writing along one line, up to a wide space."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.blots import blots_of
from whosehand.ink.patches import Patch

_PIXELS_PER_SIZE = 3
_SPACE = 1.7  # sizes: a wider space ends a phrase
_ALONG, _ACROSS = 2.0, 0.75  # sizes: the blur under which a line becomes one ridge
_MOST_PHRASES = 400
_FAINTEST = 0.12  # of the typical ridge


@dataclass(frozen=True)
class Phrases:
    """A small map of a page, on which each pixel has the number of the nearest phrase."""

    numbers: NDArray[np.int32]
    inked: NDArray[np.bool_]
    step: int
    """Pixels of the page for each of the map's."""
    origin: tuple[int, int]
    """x and y of the map's corner on the page."""

    def at(self, points: NDArray[np.float64]) -> NDArray[np.int32]:
        """Give the phrase at each of (n, 2) x and y on the page."""
        places = np.clip((points - self.origin) // self.step, 0, np.subtract(self.numbers.shape[::-1], 1))
        x, y = places.astype(np.intp).T
        return self.numbers[y, x]

    def ink_of(self, ink: NDArray[np.bool_], numbers: NDArray[np.int32]) -> Patch:
        """Cut some phrases out of the page's ink. A letter that reaches into another line stays whole."""
        chosen = np.isin(self.numbers, numbers)
        left, top, width, height = cv2.boundingRect((chosen & self.inked).view(np.uint8))
        reach = 3 * _PIXELS_PER_SIZE
        left, top, right, bottom = max(left - reach, 0), max(top - reach, 0), left + width + reach, top + height + reach
        cells = chosen[top:bottom, left:right].view(np.uint8)
        x, y = self.origin[0] + left * self.step, self.origin[1] + top * self.step
        cut = ink[y : y + len(cells) * self.step, x : x + cells.shape[1] * self.step]
        blots = blots_of(cut.view(np.uint8))
        runs = blots.runs
        inside = cells[runs.y // self.step, (runs.x + runs.length // 2) // self.step] > 0
        shares = (blots.total(inside) / blots.crossings)[blots.owner]
        own = np.zeros(cut.shape, np.bool_)
        own[runs[np.where(np.abs(shares - 0.5) > 0.15, shares > 0.5, inside)].pixels()] = True
        return Patch(own, x, y)


def find_phrases(ink: NDArray[np.bool_], size: float) -> Phrases:
    """Find the phrases of upright handwriting (True is ink) whose letters are about two `size` wide.

    Lines are followed as the ridges of the blurred ink, so each may slope or bend in its own way.
    """
    step = max(1, round(size / _PIXELS_PER_SIZE))
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    written = np.pad(ink[top : top + height, left : left + width], ((0, -height % step), (0, -width % step)))
    small = cv2.resize(
        written.view(np.uint8) * np.uint8(255), None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA
    )
    unit, inked = size / step, np.asarray(small > 0)
    density = cv2.GaussianBlur(
        small.astype(np.float32), (0, 0), _ALONG * unit, sigmaY=_ACROSS * unit, borderType=cv2.BORDER_CONSTANT
    )
    ridges = (density >= cv2.dilate(density, np.ones((_odd(2 * unit), 1), np.uint8))) & (density > 0)
    near = cv2.dilate(inked.view(np.uint8), np.ones((_odd(1.5 * unit), _odd(_SPACE * unit)), np.uint8))
    ridges &= near > 0
    if ridges.any():
        ridges &= density > _FAINTEST * np.median(density[ridges])
    joined = cv2.dilate(ridges.view(np.uint8), np.ones((_odd(0.8 * unit), 1), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    if count > _MOST_PHRASES:  # the shortest go to their neighbours
        longest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_WIDTH], kind="stable")[:_MOST_PHRASES]
        joined = np.isin(labels, longest).view(np.uint8)
    _, numbers = cv2.distanceTransformWithLabels(1 - joined, cv2.DIST_L1, 3)
    return Phrases(np.asarray(numbers, np.int32), inked, step, (left, top))


def _odd(length: float) -> int:
    return 2 * int(length / 2) + 1
