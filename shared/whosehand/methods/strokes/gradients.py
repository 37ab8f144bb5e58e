"""Local descriptors: which way the edges of the ink run, in three by three cells around each point.

They resemble Lowe's SIFT descriptor, but are read from maps that are smoothed once for the whole page, as in Tola's
DAISY. Nothing is detected and nothing is rotated: slant is evidence.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from whosehand.matching.whitening import unit

_CELLS = (2, 4)  # the side of a cell at each scale, in pixels of the halved page, where a letter is about eight wide
_MOST_POINTS = 6000


def describe(cover: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """From `Standard.cover`, the (n, 2) x and y of points on the ink, and (scales, n, 72) rows of length one."""
    width = cover.shape[1] // 2
    places = thin_out(np.flatnonzero(_halve(cover) > 20), _MOST_POINTS)
    maps = list(_directions(cover))
    descriptors = np.empty((len(_CELLS), len(places), 9 * len(maps)), np.float32)
    for cell, rows in zip(_CELLS, descriptors, strict=True):
        maps = [cv2.GaussianBlur(each, (5, 5), 0.4 * cell) for each in maps]
        steps = cell * np.arange(-1, 2)
        cells = (steps[:, None] * width + steps).reshape(-1, 1) + places
        np.sqrt(np.vstack([each.take(cells) for each in maps]).T, out=rows, dtype=np.float32)
    return 2 * np.column_stack(np.divmod(places, width)[::-1]), unit(descriptors)


def thin_out(places: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most `most` of `places`, evenly spread. Always the same ones, yet in step with no pattern on the page."""
    if len(places) <= most:
        return places
    return places[((np.arange(most) + np.random.default_rng(0).random(most)) * (len(places) / most)).astype(np.intp)]


def _directions(cover: NDArray[np.uint8]) -> Iterator[MatLike]:
    """Eight maps at half size: how much of the gradient points within 45 degrees of each compass direction.

    All of it stays in eight bits, where subtraction stops at zero.
    """
    soft = cv2.copyMakeBorder(cv2.blur(cover, (2, 2)), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    height, width = cover.shape
    ring = [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]
    around = [soft[y : y + height, x : x + width] for y, x in ring]
    for way in range(4):
        ahead, right, behind, left = (around[(way + turn) % 8] for turn in (0, 2, 4, 6))
        aside = cv2.absdiff(left, right)
        yield _halve(cv2.subtract(cv2.subtract(ahead, behind), aside))
        yield _halve(cv2.subtract(cv2.subtract(behind, ahead), aside))


def _halve(image: MatLike) -> MatLike:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
