"""How large, tilted and heavy the writing on a page is, so that none of that counts as evidence."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

_PITCH = 8  # that of all writing once it is standardised
_MARGIN = 32  # pixels of paper around standardised writing: no descriptor reaches further
_MOST_ZOOM = 1.5
_WIDTH = 3  # pixels along a row: heavier strokes are pared towards this
_STROKE_PER_LETTER = 4.5  # the height of all the strokes of an average letter, in pitches
_LOG_GAPS = np.log(np.arange(1, 1000))
_ANGLES = np.radians(np.arange(-10, 10.01, 0.5))


@dataclass(frozen=True)
class Standard:
    """Writing that is level, of one size, and not too heavy."""

    cover: NDArray[np.uint8]
    """255 is ink and 0 is paper. Its height and width are even."""
    to_page: NDArray[np.float64]
    """The 2 x 3 affine map from x and y in `cover` to those on the page."""
    pitch: float
    """As it was on the page."""
    amount: float
    """How much writing there is, roughly in letters."""


def pitch(ink: NDArray[np.uint8]) -> float:
    """The typical distance in pixels from one stroke to the next along a line of `ink` (1 is ink).

    It is measured from left edge to left edge, so the width of the pen hardly changes it.
    """
    rows = ink[:: 1 + ink.size // 1_000_000]
    gaps = np.diff(np.flatnonzero(rows[:, 1:] > rows[:, :-1]))
    counts = np.bincount(gaps[gaps <= len(_LOG_GAPS)], minlength=len(_LOG_GAPS) + 1)[1:] + 1e-9
    centre = counts @ _LOG_GAPS / counts.sum()
    for _ in range(12):  # mean shift, with a window that shuts out both pinholes and the spaces between words
        away = _LOG_GAPS - centre
        weights = counts * np.exp(-away - away**2 / 2) / (1 + np.exp(-6 * (away + 0.7)))
        centre = weights @ _LOG_GAPS / weights.sum()
    return float(np.exp(centre))


def skew(points: NDArray[np.floating]) -> float:
    """The angle in radians at which the lines fall to the right, from (n, 2) x and y of ink, counted in pitches.

    A few words on one line have no skew that can be told from the shapes of their letters.
    """
    if np.ptp(points[:, 0]) < 15:
        return 0.0
    heights = (3 * np.column_stack([-np.sin(_ANGLES), np.cos(_ANGLES)])) @ points.T
    rows = (heights - heights.min()).astype(np.intp)
    length = rows.max() + 5
    profiles = np.bincount((rows + length * np.arange(len(rows))[:, None]).ravel(), minlength=length * len(rows))
    smooth = np.convolve(profiles.astype(np.float64), [1, 2, 3, 2, 1])[: len(profiles)].reshape(-1, length)
    return float(_ANGLES[np.vecdot(smooth, smooth).argmax()])


def slant(cover: NDArray[np.uint8]) -> float:
    """How far the downstrokes of `cover` (255 is ink) lean to the right, for each pixel of their height."""
    dx, dy = (np.ravel(each) for each in cv2.spatialGradient(cv2.GaussianBlur(cover, (3, 3), 0)))
    edges = np.flatnonzero(np.abs(dx) > 60)
    edges = edges[:: 1 + len(edges) // 8000]
    leans, strengths, centre = dy[edges] / dx[edges], np.abs(dx[edges]), 0.0
    for _ in range(12):  # mean shift
        weights = strengths * np.exp(-0.5 * ((leans - centre) / 0.6) ** 2)
        centre = weights @ leans / (weights.sum() + 1e-9)
    return float(centre)


def standardise(ink: NDArray[np.uint8]) -> Standard:
    """Crop, resize, level and pare `ink` (1 is ink; there must be some)."""
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    found = pitch(ink)
    zoom = min(_PITCH / found, _MOST_ZOOM)
    cover, reduced = ink * np.uint8(255), 1
    while zoom * reduced < 0.6 and min(cover.shape) > 1:
        cover, reduced = np.asarray(cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)), 2 * reduced

    y, x = np.divmod(np.flatnonzero(cover[::2, ::2] > 0), (cover.shape[1] + 1) // 2)
    points = 2 * np.column_stack([x, y])[:: 1 + len(x) // 3000]
    angle = skew(points * reduced / found) if len(points) else 0.0
    turn = zoom * reduced * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * cover.shape[::-1] @ turn.T
    forward = np.column_stack([turn, _MARGIN - corners.min(axis=0)])
    size = [2 * (int(side) // 2 + _MARGIN) for side in np.ptp(corners, axis=0)]
    to_page = reduced * np.asarray(cv2.invertAffineTransform(forward), np.float64)
    to_page[:, 2] += left, top
    cover = np.asarray(cv2.warpAffine(cover, forward, size), np.uint8)
    solid = cover[::2] > 80
    crossings = 2 * int(np.count_nonzero(solid[:, 1:] > solid[:, :-1]))
    excess = cv2.sumElems(cover)[0] / 255 / max(crossings, 1) - _WIDTH
    return Standard(_pared(cover, min(excess, 2)), to_page, found, crossings / (_PITCH * _STROKE_PER_LETTER))


def _pared(cover: NDArray[np.uint8], pixels: float) -> NDArray[np.uint8]:
    """Take this much, which need not be whole, off the width of every stroke."""
    for left in np.arange(pixels, 0, -1):
        share, thinner = min(float(left), 1), cv2.erode(cover, np.ones((2, 2), np.uint8))
        cover = np.asarray(cv2.addWeighted(cover, 1 - share, thinner, share, 0, thinner), np.uint8)
    return cover
