"""Blanks what lies outside a region's outline, without leaving an edge that could pass for a stroke."""

from collections.abc import Sequence

import cv2
import numpy as np

from whosehand.reading.geometry import Pixels

_STEP = 4  # pixels between samples of the paper
_WIDER_THAN_STROKES = 11  # samples
_REACH = 12  # samples
_FAINT = 1e-3
_FAR = 2**20  # pixels; corners are brought this near so that they fit OpenCV's integers


def blank_outside(pixels: Pixels, outline: Sequence[tuple[float, float]]) -> None:
    """Paint paper, in place, over all of `pixels` (grey or RGB) outside `outline`. One with no area is ignored."""
    corners = np.clip(outline, -_FAR, _FAR).round().astype(np.int32)
    if cv2.contourArea(cv2.convexHull(corners)) == 0:
        return
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [corners], 1)
    if not inside.all():
        cv2.copyTo(_paper(pixels, inside), 1 - inside, pixels)


def _paper(pixels: Pixels, inside: Pixels) -> Pixels:
    """Estimate the tone of the paper inside the outline, carried smoothly beyond it: light or dark, even or shaded."""
    height, width = inside.shape
    known = inside[::_STEP, ::_STEP] > 0
    samples = np.atleast_3d(pixels[::_STEP, ::_STEP]).copy()
    usual = np.median(samples[known] if known.any() else samples.reshape(known.size, -1), axis=0)
    samples[~known] = usual
    unwritten = np.atleast_3d(cv2.medianBlur(samples, _WIDER_THAN_STROKES))
    # A weighted mean of the paper nearby, which fades to the usual tone where there is none.
    weights = known.astype(np.float32)[..., None]
    sums, total = (np.atleast_3d(cv2.GaussianBlur(part, (0, 0), _REACH)) for part in (unwritten * weights, weights))
    paper = ((sums + _FAINT * usual) / (total + _FAINT)).round().astype(np.uint8)
    return np.asarray(cv2.resize(paper, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)
