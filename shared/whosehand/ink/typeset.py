"""Machine print. A careful scribe also keeps to the line, but only type repeats a letter exactly."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.blots import Blots, Chosen

_PATCH = 10  # Glyphs are compared at this many pixels square.
_MOST_MODELS = 500  # Each glyph is compared with at most this many, so that the time grows only with their number.
_MOST_GLYPHS = 12_000


def printed(blots: Blots, among: Chosen, darkness: NDArray[np.uint8]) -> Chosen:
    """Which of the blots in `among` are print."""
    glyph = among & (blots.height >= 6) & (blots.width <= 6 * blots.height)
    row = following = _following(blots, glyph)
    for _ in range(8):
        row = row[row]

    def per_row(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.bincount(row, values, len(blots)).astype(np.float64)[row]

    members = per_row(glyph)
    level = per_row(_on_the_line(blots, following)) / np.maximum(members - 1, 1)
    straight = glyph & (level >= 0.5)
    # Any two plain strokes look alike, so they prove nothing.
    tested = straight & (members >= 5) & (blots.crossings >= 1.25 * blots.height)
    tested[np.flatnonzero(tested)[_MOST_GLYPHS:]] = False
    if tested.sum() < 6:
        return np.zeros_like(among)
    likeness = np.zeros(len(blots))
    likeness[tested] = _likeness(blots, np.flatnonzero(tested), darkness)
    ink = blots.crossings * tested

    def repeats(alike: float, share: float, count: int) -> Chosen:
        twin = likeness >= alike
        return glyph & (per_row(twin) >= count) & (per_row(ink * twin) >= share * per_row(ink))

    found = repeats(0.975, 0.35, 3)
    # A rough scan blurs the difference. A book hand then has a few rows that pass, where print has many.
    for rows, fewest in ((repeats(0.945, 0.6, 5), 60), (repeats(0.9, 0.8, 8), 1000)):
        likely = found | (rows & (level >= 0.65))
        if likely.sum() >= fewest and ink[likely].sum() >= 0.3 * ink.sum():
            found = likely
    if blots.crossings[found].sum() > 0.7 * blots.crossings[among].sum():
        found |= glyph & (members >= 6) & (level >= 0.7)  # The headings of a printed page, too short to repeat much.
    return _with_neighbours(blots, found, among, straight & (members >= 3)) if found.any() else found


def _with_neighbours(blots: Blots, found: Chosen, among: Chosen, straight: Chosen) -> Chosen:
    """Add what lies amid the print and is no taller: dots, commas, short words and letters that have run together."""
    size = float(np.percentile(blots.height[found], 90))
    small = among & (blots.height <= 1.5 * size)
    along, amid = (4 * size, 0.7 * size), (10 * size, 3 * size)
    all_along, all_amid = blots.around(among, along), blots.around(among, amid)
    for _ in range(3):
        in_row = blots.around(found, along) > 0.5 * all_along
        in_block = blots.around(found, amid) > np.where(straight, 0.3, 0.7) * all_amid
        found = found | (small & (in_row | in_block))
    return found


def _following(blots: Blots, glyph: Chosen) -> NDArray[np.intp]:
    """For each glyph, the next one along its row of text, or itself if it is the last."""
    kept = np.flatnonzero(glyph[blots.owner])
    owner, y = blots.owner[kept], blots.runs.y[kept]
    middle = blots.top + blots.height * 5 // 9
    steps = np.flatnonzero((y[:-1] == middle[owner[:-1]]) & (y[:-1] == y[1:]) & (owner[:-1] != owner[1:]))
    here, there = owner[steps], owner[steps + 1]
    shorter, taller = np.sort([blots.height[here], blots.height[there]], axis=0)
    gap = blots.left[there] - blots.left[here] - blots.width[here]
    near = (gap < 1.5 * taller) & (taller < 2.2 * shorter) & (blots.left[there] > blots.left[here])
    following = np.arange(len(blots))
    following[here[near]] = there[near]
    return following


def _on_the_line(blots: Blots, following: NDArray[np.intp]) -> Chosen:
    """Whether each glyph's foot is level with that of the next, allowing for the skew or curl of the page."""
    linked = following != np.arange(len(blots))
    x, foot = blots.left + blots.width / 2, blots.top + blots.height
    further = following[following[following]]
    alike = linked & (np.abs(blots.height[further] - blots.height) <= 0.15 * blots.height)
    if not alike.any():
        return alike
    slope = (foot[further] - foot) / np.maximum(x[further] - x, 1)
    overall, size = np.median(slope[alike]), float(np.median(blots.height[alike]))
    alike &= np.abs(slope - overall) < 0.17
    reach = 8 * size, 8 * size
    skew = overall + blots.around(alike * (slope - overall), reach) / (blots.around(alike, reach) + 10 * size)
    step = foot[following] - foot - skew * (x[following] - x)
    return linked & (np.abs(step) <= np.maximum(1.2, 0.06 * blots.height))


def _likeness(blots: Blots, tested: NDArray[np.intp], darkness: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The correlation of each tested glyph with the most similar other one of its size."""
    patches = _patches(blots, tested, darkness)
    models = np.arange(0, len(tested), len(tested) // _MOST_MODELS + 1)
    likeness = patches @ patches[models].T
    likeness[models, np.arange(len(models))] = 0
    for side in (blots.width[tested].astype(np.int16), blots.height[tested].astype(np.int16)):
        likeness *= np.abs(side[:, None] - side[models]) <= np.maximum(1, side // 14)[:, None]
    return likeness.max(axis=1)


def _patches(blots: Blots, tested: NDArray[np.intp], darkness: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A unit vector of each glyph's pixels, framed by its centre and spread, which a ragged edge hardly moves."""
    runs = blots.runs
    grid = np.mgrid[: 2 * _PATCH, : 2 * _PATCH].reshape(2, -1).astype(np.float32) / (2 * _PATCH - 1) - 0.5
    places = []
    for at, extent, offsets in ((runs.x + (runs.length - 1) / 2, runs.length, grid[1]), (runs.y, 1, grid[0])):
        centre = (blots.total(runs.length * at) / blots.area)[tested]
        square = (blots.total(runs.length * (at**2 + extent**2 / 12)) / blots.area)[tested]
        centres, spreads = np.array([centre, 3.6 * np.sqrt(square - centre**2)], np.float32)[:, :, None]
        places.append(centres + spreads * offsets)
    samples = cv2.remap(darkness, places[0], places[1], cv2.INTER_LINEAR).reshape(-1, 2 * _PATCH)
    patches = cv2.pyrDown(samples).reshape(len(tested), -1).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6)
