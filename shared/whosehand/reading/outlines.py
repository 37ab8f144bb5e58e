"""Blanks what lies outside a region's outline, without leaving an edge that could pass for a stroke."""

from collections.abc import Sequence

import cv2
import numpy as np

from whosehand.reading.geometry import Pixels

_CELL = 24  # pixels; the paper's tone is followed on a grid this fine
_REACH = 2.0  # cells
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
    """The tone of the paper inside the outline, carried smoothly beyond it: light or dark, even or shaded."""
    height, width = inside.shape
    step = _CELL // 6
    samples, known = pixels[::step, ::step], inside[::step, ::step].astype(np.float32)
    samples = cv2.medianBlur(np.ascontiguousarray(samples), 11).reshape(*known.shape, -1).astype(np.float32)
    usual = np.median(samples[known > 0] if known.any() else samples.reshape(known.size, -1), axis=0)
    # A weighted mean of the paper nearby, which fades to the usual tone where there is none.
    sigma, faint = _REACH * _CELL / step, 1e-4
    sums = cv2.GaussianBlur(samples * known[..., None], (0, 0), sigma).reshape(samples.shape)
    weights = cv2.GaussianBlur(known, (0, 0), sigma)[..., None]
    paper = ((sums + faint * usual) / (weights + faint)).round().astype(np.uint8)
    return np.asarray(cv2.resize(paper, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)
