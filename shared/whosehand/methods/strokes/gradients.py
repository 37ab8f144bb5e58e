"""Local descriptors: which way the edges of the ink run, in three by three cells around each point.

They resemble Lowe's SIFT descriptor, but are read from maps that are smoothed once for the whole page, as in Tola's
DAISY. Nothing is detected and nothing is rotated. The fine scale sees parts of letters as they were written, slant and
all. The coarse one sees a few letters, set upright, and so knows a writer who leans more on another day.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from whosehand.matching.whitening import unit
from whosehand.methods.strokes.geometry import slant

_MOST_POINTS = 6000


def describe(cover: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """From `Standard.cover`, the (n, 2) x and y of points on the ink, and (2, n, 72) rows of length one."""
    halved = np.asarray(_halve(cover), np.uint8)
    height, width = halved.shape
    y, x = np.divmod(thin_out(np.flatnonzero(halved > min(20, halved.max() // 2)), _MOST_POINTS), width)

    lean = slant(halved)
    shift = max(0, -lean * height)
    size = 2 * round((width + abs(lean) * height) / 2), height + height % 2
    upright = cv2.warpAffine(halved, np.array([[1, lean, shift], [0, 1, 0]]), size)

    descriptors = np.empty((2, len(x), 72), np.float32)
    np.sqrt(_cells(cover, x, y, 2), out=descriptors[0], dtype=np.float32)
    np.sqrt(
        _cells(upright, ((x + lean * y + shift) / 2).astype(np.intp), y // 2, 3), out=descriptors[1], dtype=np.float32
    )
    return 2 * np.column_stack([x, y]), unit(descriptors)


def thin_out(places: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """At most `most` of `places`, evenly spread. Always the same ones, yet in step with no pattern on the page."""
    if len(places) <= most:
        return places
    return places[((np.arange(most) + np.random.default_rng(0).random(most)) * (len(places) / most)).astype(np.intp)]


def _cells(cover: MatLike, x: NDArray[np.intp], y: NDArray[np.intp], side: int) -> NDArray[np.uint8]:
    """Eight directions in nine cells around each point. The points and `side` are in pixels of the halved `cover`."""
    width, steps = cover.shape[1] // 2, side * np.arange(-1, 2)
    cells = (steps[:, None] * width + steps).reshape(-1, 1) + y * width + x
    return np.vstack([cv2.GaussianBlur(each, (5, 5), 0.4 * side).take(cells) for each in _directions(cover)]).T


def _directions(cover: MatLike) -> Iterator[MatLike]:
    """Eight maps at half size: how much of the gradient points within 45 degrees of each compass direction.

    All of it stays in eight bits, where subtraction stops at zero.
    """
    soft = cv2.copyMakeBorder(cv2.blur(cover, (2, 2)), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    height, width = cover.shape
    ring = [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]
    around = [soft[y : y + height, x : x + width] for y, x in ring]
    aside, excess = np.empty_like(cover), np.empty_like(cover)
    for way in range(4):
        ahead, right, behind, left = (around[(way + turn) % 8] for turn in (0, 2, 4, 6))
        cv2.absdiff(left, right, aside)
        for darker, paler in ((ahead, behind), (behind, ahead)):
            yield _halve(cv2.subtract(cv2.subtract(darker, paler, excess), aside, excess))


def _halve(image: MatLike) -> MatLike:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
