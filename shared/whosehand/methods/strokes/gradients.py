"""Local descriptors: which way the edges of the ink run, in three by three cells around each point.

They resemble Lowe's SIFT descriptor, but are read from maps that are smoothed once for the whole page, as in Tola's
DAISY. Nothing is detected and nothing is rotated. Two scales see the writing as it stands, from one stroke's bend to
most of a letter, and each joins cells of two sizes. Two more see a letter or a few, set upright, and so know a writer
who leans more on another day.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from whosehand.matching.whitening import unit
from whosehand.methods.strokes.geometry import slant

IS_UPRIGHT = np.array([False, False, True, True])
"""For each scale."""

_SIDES = 1, 2, 3  # of a cell in the writing as it stands, in pixels of the halved cover
_UPRIGHT_SIDES = 2, 3  # in pixels that are three times as large


def describe(cover: NDArray[np.uint8], most: int) -> tuple[NDArray[np.intp], list[NDArray[np.float32]]]:
    """Describe `Standard.cover` at no more than `most` points on the ink.

    Returns:
        Their x and y, of shape (n, 2), and their descriptors at each scale, of shape (n, length).
    """
    halved = _halve(cover)
    y, x = np.divmod(thin_out(np.flatnonzero(halved > min(20, halved.max() // 2)), most), halved.shape[1])

    small = np.asarray(cv2.resize(cv2.blur(halved, (2, 2), anchor=(0, 0)), None, fx=2 / 3, fy=2 / 3), np.uint8)
    (height, width), lean = small.shape, slant(small)
    shift = max(0, -lean * height)
    upright = cv2.warpAffine(
        small, np.array([[1, lean, shift], [0, 1, 0]]), (2 * round((width + abs(lean) * height) / 2), height)
    )

    cells = np.empty((5, 8, 9, len(x)), np.uint8)
    _read_cells(cover, x, y, _SIDES, cells[:3])
    _read_cells(upright, ((x + lean * y) / 3 + shift / 2).astype(np.intp), y // 3, _UPRIGHT_SIDES, cells[3:])
    sizes = unit(np.sqrt(cells.reshape(5, 72, -1), dtype=np.float32).mT).mT.reshape(5 * 72, -1)
    return 2 * np.column_stack([x, y]), [rows.T for rows in (sizes[:144], sizes[72:216], sizes[216:288], sizes[288:])]


def thin_out(places: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Choose at most `most` of `places`, evenly spread.

    They are always the same ones, yet in step with no pattern on the page.
    """
    if len(places) <= most:
        return places
    return places[((np.arange(most) + np.random.default_rng(0).random(most)) * (len(places) / most)).astype(np.intp)]


def _read_cells(
    cover: MatLike, x: NDArray[np.intp], y: NDArray[np.intp], sides: tuple[int, ...], out: NDArray[np.uint8]
) -> None:
    """Fill `out` (sides, 8 directions, 9 cells, points). The points and `sides` are in pixels of the halved `cover`."""
    width, steps = cover.shape[1] // 2, np.arange(-1, 2)
    places = [side * (steps[:, None] * width + steps).reshape(-1, 1) + y * width + x for side in sides]
    for direction, edges in enumerate(_directions(cover)):
        for scale, side in enumerate(sides):
            smooth = cv2.GaussianBlur(edges, (5, 5), 0.4 * side) if side > 1 else edges
            smooth.take(places[scale], out=out[scale, direction], mode="clip")


def _directions(cover: MatLike) -> Iterator[MatLike]:
    """Yield eight maps at half size: how much of the gradient points within 45 degrees of each compass direction.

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
