"""Measures and evens out how large, tilted and heavy the writing is, so that none of that counts as evidence."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE = 12
"""That of all writing once it is standardised."""

_MARGIN = 48  # pixels of paper around standardised writing: no descriptor reaches further
_MOST_ZOOM = 3
_WIDTH = 3.4  # pixels: strokes are pared or thickened towards this
_MOST_PARED, _MOST_THICKENED = 3, 2
_STROKE_PER_LETTER = 4.5  # the height of all the strokes of an average letter, in sizes
_LOG_GAPS = np.log(np.arange(1, 1000))
_ANGLES = np.radians(np.arange(-10, 10.01, 0.5))
_SAMPLED_PIXELS = 500_000
_BAND = 24  # sizes: five or six lines


@dataclass(frozen=True)
class Standard:
    """Writing that is level, and of one size and weight."""

    cover: NDArray[np.uint8]
    """255 is ink and 0 is paper. Its height and width are multiples of twelve."""
    size: float
    """As it was on the page."""
    amount: float
    """How much writing the page holds, roughly in letters."""
    to_rows: NDArray[np.float64]
    """The 2 x 3 affine map from x and y in `cover` to x on the page and a place in `rows`."""
    rows: NDArray[np.intp]
    """The rows of the page that were used."""

    def on_page(self, points: NDArray[np.intp]) -> NDArray[np.float64]:
        """Map x and y, in an array of shape (n, 2), from `cover` to the page."""
        x, y = self.to_rows[:, :2] @ points.T + self.to_rows[:, 2:]
        return np.column_stack([x, self.rows[np.clip(y.round().astype(np.intp), 0, len(self.rows) - 1)]])


def pitch(ink: NDArray[np.uint8]) -> float:
    """Return the typical distance in pixels from one stroke to the next along a line of `ink` (1 is ink).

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


def stroke_height(ink: NDArray[np.uint8]) -> float:
    """Return how far the outline of `ink` (1 is ink) typically climbs or falls before it turns back, in pixels."""
    if (every := ink.size // _SAMPLED_PIXELS) > 1:  # a few upright strips of a full page are enough
        strips = np.array_split(ink, 4 * every, axis=1)[every // 2 :: every]
        sample = np.hstack([np.pad(strip, ((0, 0), (0, 1))) for strip in strips])
        ink = sample if sample.any() else ink
    outlines = [each[:, 0, 1] for each in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]]
    heights, ends = np.concatenate(outlines), np.cumsum([len(each) for each in outlines])
    following = np.roll(heights, -1)
    following[ends - 1] = heights[np.append(0, ends[:-1])]
    steps = (following - heights)[following != heights]
    climbs = np.abs(np.bincount(np.cumsum(np.diff(np.sign(steps), prepend=0) != 0), steps, minlength=1))
    return float(np.exp(climbs @ np.log(np.maximum(climbs, 1)) / max(climbs.sum(), 1)))


def writing_size(ink: NDArray[np.uint8]) -> float:
    """Measure the size of writing: about half a letter's width, in pixels.

    Measured both across and down, it varies little with text or haste.
    """
    across = pitch(ink)
    return float(np.sqrt(across * np.clip(stroke_height(ink), across / 2, 2 * across)))


def stroke_width(cover: NDArray[np.uint8]) -> float:
    """Return the mean width of the strokes of `cover` (255 is ink): twice their area over their outline.

    It is the same whichever way they lean.
    """
    step = 1 + cover.size // 300_000
    above, rows, below = (cover[row : len(cover) - 2 + row : step] for row in range(3))
    across, down = cv2.absdiff(rows[:, 2:], rows[:, :-2]), cv2.absdiff(above[:, 1:-1], below[:, 1:-1])
    outline = cv2.sumElems(cv2.magnitude(across.astype(np.float32), down.astype(np.float32)))[0] / 2
    return 2 * cv2.sumElems(rows)[0] / max(outline, 1)


def skew(points: NDArray[np.floating]) -> float:
    """Return the angle in radians at which the lines fall to the right, from (n, 2) x and y of ink, counted in sizes.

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
    """Return how far the downstrokes of `cover` (255 is ink) lean to the right, for each pixel of their height."""
    dx, dy = (np.ravel(each) for each in cv2.spatialGradient(cv2.GaussianBlur(cover, (3, 3), 0)))
    edges = np.flatnonzero(np.abs(dx) > 60)
    edges = edges[:: 1 + len(edges) // 8000]
    leans, strengths, centre = dy[edges] / dx[edges], np.abs(dx[edges]), 0.0
    for _ in range(12):  # mean shift
        weights = strengths * np.exp(-0.5 * ((leans - centre) / 0.6) ** 2)
        centre = weights @ leans / (weights.sum() + 1e-9)
    return float(centre)


def standardise(
    ink: NDArray[np.uint8], most_pixels: float = np.inf, misjudged: float = 1, pared: bool = True
) -> Standard:
    """Crop, resize, level and even out `ink` (1 is ink; there must be some).

    If the result would have more than about `most_pixels`, only evenly spread bands of lines are used. Fitting has the
    size `misjudged` by a factor, to learn what such an error does.
    """
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    found = writing_size(ink) * misjudged
    zoom = min(SIZE / found, _MOST_ZOOM)
    step = max(1, int(found / 4))
    crossings = step * np.count_nonzero(ink[::step, 1:] > ink[::step, :-1], axis=1)
    rows = _bands(np.repeat(crossings, step)[:height], round(_BAND * found), most_pixels / (width * zoom**2))
    ink = ink[rows] if len(rows) < height else ink
    cover, reduced = ink * np.uint8(255), 1
    while zoom * reduced < 0.6 and min(cover.shape) > 1:
        cover, reduced = np.asarray(cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)), 2 * reduced

    y, x = np.divmod(np.flatnonzero(cover[::3, ::3] > 0), (cover.shape[1] + 2) // 3)
    points = 3 * np.column_stack([x, y])[:: 1 + len(x) // 3000]
    angle = skew(points * reduced / found) if len(points) else 0.0
    turn = zoom * reduced * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * cover.shape[::-1] @ turn.T
    forward = np.column_stack([turn, _MARGIN - corners.min(axis=0)])
    size = [12 * (int(side) // 12) + 2 * _MARGIN for side in np.ptp(corners, axis=0)]
    to_rows = reduced * np.asarray(cv2.invertAffineTransform(forward), np.float64)
    to_rows[0, 2] += left
    cover = np.asarray(cv2.warpAffine(cover, forward, size), np.uint8)
    amount = float(crossings.sum()) / (found * _STROKE_PER_LETTER)
    return Standard(_evened(cover, pared), found, amount, to_rows, top + rows)


def _bands(crossings: NDArray[np.intp], height: int, most_rows: float) -> NDArray[np.intp]:
    """Choose every row if there is room, or else bands of that `height`, evenly spread over the strokes crossed."""
    rows = np.arange(len(crossings))
    if len(rows) <= max(most_rows, height):
        return rows
    count, running = max(1, round(most_rows / height)), np.cumsum(crossings)
    middles = np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])
    return rows[np.abs(rows[:, None] - middles).min(axis=1) <= height // 2]


def _evened(cover: NDArray[np.uint8], pared: bool) -> NDArray[np.uint8]:
    """Thicken fine strokes and, if they are to be `pared`, thin heavy ones."""
    excess = stroke_width(cover) - _WIDTH
    if excess < 0:
        return ~_pared(~cover, min(-excess, _MOST_THICKENED))
    return _pared(cover, min(excess, _MOST_PARED)) if pared else cover


def _pared(cover: NDArray[np.uint8], pixels: float) -> NDArray[np.uint8]:
    """Take this much, which need not be whole, off the width of every stroke."""
    for left in np.arange(pixels, 0, -1):
        share, thinner = min(float(left), 1), cv2.erode(cover, np.ones((2, 2), np.uint8))
        cover = np.asarray(cv2.addWeighted(cover, 1 - share, thinner, share, 0, thinner), np.uint8)
    return cover
