"""Ruled lines, frames and the edges of leaves, erased without cutting the strokes that cross them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.contrast import Contrast, Grey
from whosehand.ink.runs import Runs, runs_of

_SHORTEST = 90  # In pen widths. The bar of a t, or the base of an Arabic word, stays under this.
_STEP = 8  # Lines are followed in steps of this many pixels: one byte of a packed mask.
_MOST_SECTIONS = 150_000  # More than fine graph paper has.
_PALE = 0.28  # Lines are traced at this share of a stroke's darkness, at which a pale one is still whole.


def erase_ruling(ink: Grey, contrast: Contrast) -> NDArray[np.bool_]:
    """Clear long lines, within some ten degrees of level or upright, from `ink` (1 is ink) in place.

    Returns the pixels of those lines that had to stay, because something touches them there.
    """
    darkness, pen = contrast.darkness, contrast.stroke.width
    pale = darkness > int(_PALE * contrast.stroke.darkness)
    if min(ink.shape) < 2 * _STEP:
        return np.zeros_like(pale)
    level, upright = _unbroken(pale, max(2, round(3.6 * pen / _STEP)))
    spared = pale  # Its memory is used again, which is quicker than asking for more.
    spared.fill(False)
    _erase(ink, spared, darkness, pen, *_sections(level, pen / _STEP))
    _erase(ink.T, spared.T, darkness.T, pen, *_sections(upright, pen / _STEP))
    return spared


def _unbroken(pale: NDArray[np.bool_], steps: int) -> tuple[Grey, Grey]:
    """Where `pale` runs on for `steps` steps: along its rows (transposed), and down its columns. A row is a step."""
    height, width = pale.shape
    bits = np.packbits(pale, axis=1)
    # Widening by a pixel, down and to the right, joins up a speckled line and lets a thin one slope.
    bits[1:] |= bits[:-1]
    carried = bits[:, :-1] << 7
    bits |= bits >> 1
    bits[:, 1:] |= carried
    level = np.ascontiguousarray(bits.T == 255).view(np.uint8)
    upright = np.bitwise_and.reduce(bits[: height - height % _STEP].reshape(height // _STEP, _STEP, -1), axis=1)
    reach = np.ones((steps, 1), np.uint8)
    return (
        np.asarray(cv2.erode(level, reach), np.uint8),
        np.asarray(cv2.erode(np.unpackbits(upright, axis=1, count=width), reach), np.uint8),
    )


def _sections(unbroken: Grey, pen: float) -> tuple[Runs, NDArray[np.intp]]:
    """The cross-sections of the lines that run down `unbroken`, and the line of each. `pen` is in rows."""
    runs = runs_of(unbroken)
    count, labels = cv2.connectedComponents(cv2.dilate(unbroken, np.ones((3, 2), np.uint8)))
    line = labels[runs.y, runs.x].astype(np.intp)
    first, last = np.full(count, len(unbroken)), np.zeros(count, np.intp)
    np.minimum.at(first, line, runs.y)
    np.maximum.at(last, line, runs.y)
    span, sections = last - first + 1, np.bincount(line, minlength=count)
    shortest = np.clip(0.95 * len(unbroken), _SHORTEST * pen / 3, _SHORTEST * pen)  # Or right across a small crop.
    long = (span >= shortest) & (sections >= 0.85 * span)
    runs, line = runs[long[line]], line[long[line]]
    on_course = _on_course(runs, line * len(unbroken) + runs.y)
    runs, line = runs[on_course], line[on_course]
    thickness = _typical(runs.length, line)
    excess, slack = runs.length - thickness, 1 + 0.15 * thickness
    # The letters of a dense book hand also join up into a band, but not one of even thickness.
    even = np.bincount(line, np.abs(excess) <= slack, count) >= 0.55 * span
    bare = even[line] & (excess <= slack)
    return runs[bare], line[bare]


def _on_course(runs: Runs, place: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which runs belong to the line itself, not to a letter that branches off. `place` is their line and row."""
    places, first, counts = np.unique(place, return_index=True, return_counts=True)
    alone = counts == 1
    if not alone.any():
        return np.zeros(len(runs), np.bool_)
    middle = runs.x + runs.length / 2
    return np.abs(middle - np.interp(place, places[alone], middle[first[alone]])) <= runs.length / 2 + 1.5


def _typical(values: NDArray[np.intp], line: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each value, the usual one on its line: below the median, since writing only ever adds to it."""
    counts = np.bincount(line)
    return values[np.lexsort((values, line))][(np.cumsum(counts) - counts + counts * 2 // 5)[line]]


def _erase(
    ink: Grey, spared: NDArray[np.bool_], darkness: Grey, pen: float, sections: Runs, line: NDArray[np.intp]
) -> None:
    """Clear each column of each section of a level line, unless it is darker than the line or ink goes on from it."""
    if not 0 < len(sections) <= _MOST_SECTIONS:
        return
    height, width = ink.shape
    x = np.clip(sections.y[:, None] * _STEP + np.arange(-_STEP, _STEP + _STEP // 2), 0, width - 1)
    top, bottom = np.maximum(sections.x - 2, 0), np.minimum(sections.x + sections.length, height - 1)
    middle = sections.x + (sections.length - 1) // 2
    peak = np.maximum(darkness[middle[:, None], x], darkness[np.maximum(middle - 1, 0)[:, None], x])
    usual = _typical(peak.max(axis=1).astype(np.intp), line)[:, None]
    # A thick line is solid. A row of small, close letters is not.
    gaps = np.bincount(line, (peak < 0.7 * usual).mean(axis=1))[line] / np.bincount(line)[line]
    bare = (peak <= 1.3 * usual + 10) & ((sections.length <= pen + 3) | (gaps < 0.12))[:, None]
    touched = (ink[top[:, None], x] | ink[bottom[:, None], x]) > 0
    for image, chosen, value in ((ink, bare & ~touched, 0), (spared, bare & touched, 1)):
        section = np.nonzero(chosen)[0]
        columns, rows = Runs(x[chosen], top[section], (bottom - top + 1)[section]).pixels()
        image[rows, columns] = value
