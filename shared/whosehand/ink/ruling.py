"""Ruled lines, frames and the edges of leaves, erased without cutting the strokes that cross them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.runs import Runs, runs_of

_SHORTEST = 55  # In pen widths. The bar of a t, or a drawn-out Arabic join, stays under this.


def erase_ruling(ink: NDArray[np.uint8], faint: NDArray[np.uint8], pen: float) -> NDArray[np.bool_]:
    """Clear long lines, within some ten degrees of level or upright, from `ink` (1 is ink) in place.

    They are looked for in `faint`, a more generous mask in which a pale line is still whole. Returns the pixels of the
    lines that had to stay, because something touches them there.
    """
    step = max(3, round(1.5 * pen))
    spared = np.zeros(ink.shape, np.bool_)
    if min(ink.shape) > step:
        # Widening first joins up a dotted line, and lets a thin one slope.
        wide = cv2.dilate(faint, np.ones((2, 2), np.uint8))
        level = cv2.erode(wide, np.ones((1, 2 * step), np.uint8))[:, step // 2 :: step]
        upright = cv2.erode(wide, np.ones((2 * step, 1), np.uint8))[step // 2 :: step]
        _erase(ink, spared, _slices(np.ascontiguousarray(level.T), step, pen), step)
        _erase(ink.T, spared.T, _slices(np.ascontiguousarray(upright), step, pen), step)
    return spared


def _slices(straight: NDArray[np.uint8], step: int, pen: float) -> Runs:
    """Cross-sections of the long lines that run down `straight`, in which a row stands for `step` pixels."""
    runs = runs_of(straight)
    count, labels = cv2.connectedComponents(cv2.dilate(straight, np.ones((3, 2), np.uint8)))
    line = labels[runs.y, runs.x]
    first, last = np.full(count, len(straight)), np.zeros(count, np.intp)
    np.minimum.at(first, line, runs.y)
    np.maximum.at(last, line, runs.y)
    span = last - first + 1
    sections = np.bincount(line, minlength=count)
    long = (span * step >= _SHORTEST * pen) & (sections >= 0.85 * span)
    runs, line = runs[long[line]], line[long[line]]
    thickness = np.zeros(count)
    thickness[long] = runs.length[np.lexsort((runs.length, line))][
        np.cumsum(sections[long]) - sections[long] * 2 // 3 - 1
    ]
    excess, slack = runs.length - thickness[line], 1 + 0.15 * thickness[line]
    # The letters of a dense book hand also join up into a band, but not one of even thickness.
    even = np.bincount(line, np.abs(excess) <= slack, count) >= 0.62 * sections
    return runs[even[line] & (excess <= slack)]


def _erase(ink: NDArray[np.uint8], spared: NDArray[np.bool_], slices: Runs, step: int) -> None:
    """Clear each column of each section of a level line, unless ink goes on above or below it."""
    height, width = ink.shape
    x = np.clip(slices.y[:, None] * step + np.arange(-step // 2, step + step // 2), 0, width - 1)
    top, bottom = np.maximum(slices.x - 2, 0), np.minimum(slices.x + slices.length, height - 1)
    touched = (ink[top[:, None], x] | ink[bottom[:, None], x]) > 0
    for image, chosen, value in ((ink, ~touched, 0), (spared, touched, 1)):
        section = np.nonzero(chosen)[0]
        columns, rows = Runs(x[chosen], top[section], (bottom - top + 1)[section]).pixels()
        image[rows, columns] = value
