"""The paper's four feature sets (section 3.1), from the skeleton of one word.

Each set is a stack of maps, bool of shape (maps, height, width), whose mass is then counted in cells.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL = 18
STROKE_WIDTH = 3
LINE_LENGTH = 2 * STROKE_WIDTH + 1  # twice the stroke's width, made odd so that it has a centre
K = 4
ANGLE_EDGES = (90, 120, 140, 160)

_ACROSS = np.zeros((LINE_LENGTH, LINE_LENGTH), np.uint8)
_ACROSS[LINE_LENGTH // 2] = 1
_FALLING = np.eye(LINE_LENGTH, dtype=np.uint8)
LINES = (_ACROSS, _ACROSS.T.copy(), _FALLING, _FALLING[::-1].copy())
"""Horizontal, vertical, falling and rising."""

_STEPS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


def opening(skeleton: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts of the strokes that run along each of the four `LINES`."""
    return _along_lines(skeleton, cv2.MORPH_OPEN)


def closing(skeleton: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The strokes with their gaps filled along each of the four `LINES`."""
    return _along_lines(skeleton, cv2.MORPH_CLOSE)


def erosion(skeleton: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where two skeleton pixels follow each other: falling, rising, vertically and horizontally (Figure 3)."""
    padded = np.pad(skeleton, ((0, 1), (0, 1)))
    below, right, diagonal = padded[1:, :-1], padded[:-1, 1:], padded[1:, 1:]
    return np.stack([skeleton & diagonal, below & right, skeleton & below, skeleton & right])


def curvature(skeleton: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The skeleton's points in 20 maps: five bins of the angle at the point, each in four ways of bending.

    The angle lies between the points `K` steps away on either side. Map `4 * bin + way` holds the points whose
    bend is above (way 0) or below (1) a level chord, or left (2) or right (3) of a steep one, as in Figure 4.
    Points fewer than `K` steps from a stroke's end have no curvature.
    """
    points, one_end, other_end = _arms(skeleton)
    one, other = one_end - points, other_end - points
    cross = one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]
    angle = np.degrees(np.arctan2(np.abs(cross), (one * other).sum(axis=1)))
    chord = other - one
    steep = np.abs(chord[:, 0]) > np.abs(chord[:, 1])
    side = np.where(steep, cross * chord[:, 0], -cross * chord[:, 1])
    way = 2 * steep + (side > 0)
    maps = np.zeros((4 * (len(ANGLE_EDGES) + 1), *skeleton.shape), np.bool_)
    maps[4 * np.digitize(angle.round(6), ANGLE_EDGES) + way, points[:, 0], points[:, 1]] = True
    return maps


def cell_masses(maps: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Count each map's pixels in cells of `CELL` by `CELL`: shape (maps, rows, columns)."""
    count, height, width = maps.shape
    return maps.reshape(count, height // CELL, CELL, width // CELL, CELL).sum(axis=(2, 4), dtype=np.float32)


def _along_lines(skeleton: NDArray[np.bool_], operation: int) -> NDArray[np.bool_]:
    edge = LINE_LENGTH
    strokes = cv2.dilate(np.pad(skeleton, edge).view(np.uint8), np.ones((STROKE_WIDTH, STROKE_WIDTH), np.uint8))
    return np.stack([cv2.morphologyEx(strokes, operation, line)[edge:-edge, edge:-edge] for line in LINES]) > 0


def _arms(skeleton: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """The (row, column) of each point that has `K` steps of stroke on both sides, and of the two ends.

    Both walks leave by the most nearly opposite neighbours, and go as straight on as they can at a junction.
    """
    padded = np.pad(skeleton, 1)
    points = np.argwhere(padded)
    turns = np.abs((np.arange(8)[:, None] - np.arange(8) + 4) % 8 - 4)  # in eighths of a circle

    def neighbours(places: NDArray[np.intp]) -> NDArray[np.bool_]:
        return padded[places[:, :1] + _STEPS[:, 0], places[:, 1:] + _STEPS[:, 1]]

    around = neighbours(points)
    spread = (turns * (around[:, :, None] & around[:, None, :])).reshape(-1, 64)
    whole = spread.max(axis=1) >= 2
    points, spread, whole = points[whole], spread[whole], whole[whole]
    ends = []
    for heading in np.divmod(spread.argmax(axis=1), 8):
        place = points + _STEPS[heading]
        for _ in range(K - 1):
            turn = np.where(neighbours(place), turns[heading], 4)
            whole &= turn.min(axis=1) <= 2
            heading = turn.argmin(axis=1)
            place = place + _STEPS[heading] * whole[:, None]
        ends.append(place)
    return points[whole] - 1, ends[0][whole] - 1, ends[1][whole] - 1
