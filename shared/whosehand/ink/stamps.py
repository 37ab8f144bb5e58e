"""Round and oval stamps, found by their rims."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.blots import Blots, Chosen
from whosehand.ink.contrast import Contrast

_MOST_TRIED = 6
_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RADII = np.array([0.975, 0.99, 1, 1.015, 1.07, 1.11, 1.15])[:, None, None]  # Four on the rim and three outside it.

_Ellipse = tuple[NDArray[np.float64], NDArray[np.float64]]
"""A centre, and the two half axes as rows."""


def stamped(blots: Blots, contrast: Contrast, size: float) -> Chosen:
    """The blots that lie within a stamp, on a page whose writing is `size` pixels high."""
    smallest = min(1.8 * size, 20 * contrast.stroke.width)
    shorter, longer = np.sort([blots.width, blots.height], axis=0)
    large = np.flatnonzero((shorter > smallest) & (longer > 30 * contrast.stroke.width) & (longer < 3 * shorter))
    held = np.zeros(len(blots), np.bool_)
    for blot in large[np.argsort(-shorter[large])][:_MOST_TRIED]:
        rim = None if held[blot] else _rim(blots, blot, contrast, smallest)
        if rim is not None:
            centre, axes = rim
            radius = np.hypot(*((np.column_stack([blots.runs.x, blots.runs.y]) - centre) @ np.linalg.inv(axes)).T)
            inside = blots.mostly(radius < 1.08, 0.4)
            if inside.sum() >= 5:  # A large O holds nothing.
                held |= inside
    return held


def _rim(blots: Blots, blot: int, contrast: Contrast, smallest: float) -> _Ellipse | None:
    """An ellipse along the outside of a blot that is inked most of the way round, and stands clear."""
    own = blots.runs[np.flatnonzero(blots.owner == blot)]
    ends = np.column_stack([np.append(own.x, own.x + own.length - 1), np.tile(own.y, 2)])
    hull = cv2.convexHull(ends.astype(np.int32))
    if len(hull) < 24:
        return None
    # A rim may be broken, or touch a line, so each stretch of the hull gets its own try.
    twice, count = np.concatenate([hull, hull]), len(hull)
    best, most = None, 0.62
    for start in range(0, count, count // 6 + 1):
        (x, y), sides, degrees = cv2.fitEllipse(twice[start : start + count * 3 // 5])
        if not (smallest < min(sides) and max(sides) < min(2.2 * min(sides), 0.6 * max(blots.shape))):
            continue
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        centre, axes = np.array([x, y]), np.array([[cos, sin], [-sin, cos]]) * np.array(sides)[:, None] / 2
        at = (centre + _RADII * (_CIRCLE @ axes)).astype(np.float32)
        inked = cv2.remap(contrast.darkness, at[..., 0], at[..., 1], cv2.INTER_NEAREST) > 0.3 * contrast.stroke.darkness
        score = inked[:4].any(axis=0).mean() - inked[4:].mean()
        if score > most:
            best, most = (centre, axes), score
    return best
