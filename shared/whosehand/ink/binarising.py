"""The pixels of the strokes within the written areas of a page."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.blots import Blots, Chosen, blots_of
from whosehand.ink.contrast import Contrast, Grey, contrast_of
from whosehand.ink.ruling import erase_ruling
from whosehand.ink.views import Floats

_INK = 0.43  # of the darkness of the strokes nearby
_PALEST = 0.4  # strokes nearby are taken to be at least this dark, against the typical stroke of the page
_DOTS = 7  # within fifteen pitches, on one level, make a dotted line
_TICKS = 9  # likewise, make a ruler
_FLOURISH = 2.5  # pitches: how far a stroke may leave the written area


def strokes_within(grey: Grey, chances: Floats, pitch: float) -> NDArray[np.uint8]:
    """Binarise the text of a page (1 is ink). `chances` is a coarse map of where the text is, and `pitch` its size.

    Only the box round the text is worked on, and only the text sets the standard for what counts as ink.
    """
    cell = np.divide(grey.shape, chances.shape)
    margin = np.ceil(_FLOURISH * pitch / cell).astype(int)
    near = cv2.dilate((chances > 0.5).view(np.uint8), np.ones(2 * margin + 1, np.uint8))
    left, top, width, height = cv2.boundingRect(near)
    (y, x), (bottom, right) = (np.array([[top, left], [top + height, left + width]]) * cell).round().astype(int)
    cells, ink = np.s_[top : top + height, left : left + width], np.zeros(grey.shape, np.uint8)
    if min(bottom - y, right - x) >= 4:
        ink[y:bottom, x:right] = _binarised(grey[y:bottom, x:right], chances[cells], near[cells] > 0, pitch)
    return ink


def _binarised(grey: Grey, chances: Floats, near: NDArray[np.bool_], pitch: float) -> NDArray[np.uint8]:
    contrast = contrast_of(grey, pitch, chances > 0.5)
    standard, step = _darkness_nearby(contrast, pitch)
    ink = (contrast.darkness > cv2.resize(cv2.convertScaleAbs(standard, alpha=_INK), grey.shape[::-1])).view(np.uint8)
    spared = erase_ruling(ink, contrast)
    blots = blots_of(ink)
    runs, middles = blots.runs, blots.runs.x + blots.runs.length // 2
    cells = runs.y * len(chances) // len(grey), middles * chances.shape[1] // grey.shape[1]
    dark = runs.peaks(contrast.darkness) >= 0.62 * standard[runs.y // step, middles // step]
    specks = (blots.total(dark) < 0.1 * blots.crossings) | (blots.area < max(3, 0.3 * contrast.stroke.width**2))
    scraps = blots.mostly(spared[runs.y, middles], 0.85) | _dots_and_ticks(blots, pitch)
    # A letter is kept or dropped whole. What is far larger, such as a word joined to a stain, is cut to the area.
    large = np.maximum(blots.height, blots.width / 4) > 12 * pitch
    written = np.where(large[blots.owner], chances[cells] > 0.3, blots.mostly(chances[cells], 0.35)[blots.owner])
    ink[runs[~(written & near[cells]) | (specks | scraps)[blots.owner]].pixels()] = 0
    return ink


def _dots_and_ticks(blots: Blots, pitch: float) -> Chosen:
    """Find dotted lines and the ticks of a ruler. The dots and plain stems of letters are fewer, and less even."""
    dots = blots.height <= 0.3 * pitch + 1
    ticks = (blots.crossings <= 1.1 * blots.height) & (blots.area < 0.5 * pitch * blots.height) & ~dots
    ticks &= blots.width < np.maximum(blots.height / 3, 1.2 * pitch)
    hanging, standing = (_level(blots, ticks, end, pitch, _TICKS) for end in (blots.top, blots.top + blots.height))
    return hanging | standing | _level(blots, dots, blots.top + blots.height // 2, pitch, _DOTS)


def _level(blots: Blots, among: Chosen, heights: NDArray[np.intp], pitch: float, fewest: int) -> Chosen:
    """Pick the blots that have at least `fewest` of their kind within fifteen pitches, at the same height."""
    chosen = np.zeros(len(blots), np.bool_)
    if among.sum() >= fewest:
        rows, columns = heights[among], (blots.left[among] / (5 * pitch)).astype(np.intp)
        counts = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
        np.add.at(counts, (rows, columns), 1)
        nearby = cv2.boxFilter(counts, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        chosen[among] = nearby[rows, columns] >= fewest
    return chosen


def _darkness_nearby(contrast: Contrast, pitch: float) -> tuple[Grey, int]:
    """A map of how dark the strokes around each place are, with one value for so many pixels each way."""
    step, typical = max(2, round(pitch)), contrast.stroke.darkness
    rows = cv2.dilate(np.ascontiguousarray(contrast.darkness[::step]), np.ones((1, step), np.uint8))[:, ::step]
    darkest = cv2.blur(cv2.dilate(rows, np.ones((7, 9), np.uint8)), (5, 5))
    return np.clip(0.85 * darkest, max(_PALEST * typical, min(typical, 40)), typical).astype(np.uint8), step
