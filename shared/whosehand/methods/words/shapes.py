"""The paper's pre-processing (section 2): from the grey image of a word to its skeleton, at one size for all words."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.methods.words.features import CELL

ROWS, COLUMNS = 5, 10
HEIGHT, WIDTH = ROWS * CELL, COLUMNS * CELL

_REACH = np.array([1.9, 2.5])  # standard deviations of the ink from the middle to the edge: across, and down
_LEAST_CONTRAST = 20  # grey levels
_FILTERED_STROKE = 5.0  # pixels
_MOST_PIXELS = 500_000
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def clean(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The ink of a word (True), at the size that `binarise` gives it; none for a blank image."""
    return without_form_lines(binarise(grey))


def _ink_level(grey: NDArray[np.uint8]) -> float | None:
    """Otsu's threshold, up to which a pixel is ink; None if it only parts the grain of blank paper in two."""
    level = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]
    ink, paper = grey[grey <= level], grey[grey > level]
    if not ink.size or not paper.size or paper.mean() - ink.mean() < max(_LEAST_CONTRAST, 3.2 * paper.std()):
        return None
    return level


def binarise(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Otsu, then an opening and a closing. `grey` is dark ink on light paper; in the result True is ink.

    The word is first resized until its strokes are wide enough to survive the opening, so the shapes differ.
    """
    level = _ink_level(grey)
    if level is None:
        return np.zeros(grey.shape, np.bool_)
    rough = np.pad(grey <= level, 1)
    edges = np.count_nonzero(np.diff(rough, axis=0)) + np.count_nonzero(np.diff(rough, axis=1))
    stroke = 2.5 * np.count_nonzero(rough) / edges  # steps along the axes overstate an outline by about a quarter
    zoom = float(np.clip((_MOST_PIXELS / grey.size) ** 0.5, 1, max(1, _FILTERED_STROKE / stroke)))
    ink = (cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR) <= level).astype(np.uint8)
    return cv2.morphologyEx(cv2.morphologyEx(ink, cv2.MORPH_OPEN, _CROSS), cv2.MORPH_CLOSE, _CROSS) > 0


def without_form_lines(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Drop the lines of the box that a word was written in: thin, straight, nearly as long as the image."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    left, _, width, height, _ = stats.T
    rows, columns = ink.shape
    at_side = (left < 0.02 * columns) | (left + width > 0.98 * columns)
    keep = ~(((width > 0.6 * columns) & (height < 0.04 * width)) | (at_side & (height == rows) & (width < 0.04 * rows)))
    keep[0] = False
    return keep[labels] if keep.any() else ink


def spread(ink: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the standard deviation of the ink's (x, y), in pixels. There must be some ink."""
    moments = cv2.moments(ink.astype(np.uint8), binaryImage=True)
    mean = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return mean, np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 1 / 12)


def skeleton(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Stretch a word to (`HEIGHT`, `WIDTH`) and thin it. Its ink's mean and spread, not its box, set the size."""
    from skimage.morphology import skeletonize

    mean, deviation = spread(ink)
    zoom = np.array([WIDTH, HEIGHT]) / (2 * _REACH * deviation)
    shift = np.array([WIDTH - 1, HEIGHT - 1]) / 2 - zoom * mean
    blur = np.maximum(0.4, 0.4 / zoom)
    smooth = cv2.GaussianBlur(ink.astype(np.uint8) * 255, (0, 0), blur[0], sigmaY=blur[1])
    return skeletonize(cv2.warpAffine(smooth, np.column_stack([np.diag(zoom), shift]), (WIDTH, HEIGHT)) > 80)
