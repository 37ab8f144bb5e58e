"""A second hand within one page."""

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import log_ratio_alone
from whosehand.methods.protocol import Box
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.descriptors import Descriptors

LEAST_AMOUNT = 40
"""A part with fewer letters than this is not judged."""

Strip = tuple[int, int, int]
"""An axis (0 is x, 1 is y), and where the strip starts and ends along it, in 48ths of the page's writing."""

_WORTH_REFINING = -2  # a strip whose edge misses the boundary holds both hands, which hides the contrast
_WHOLE = 48
_STRIPS: tuple[Strip, ...] = (
    *((1, 0, end) for end in (8, 16, 24, 32, 40)),
    *((1, start, start + 16) for start in (8, 16, 24)),
    *((0, 0, end) for end in (8, 16, 24, 32, 40)),
)


def find_second_hand(page: Descriptors) -> Box | None:
    """Return the box round the lesser of two hands on a page, or None for a page in one hand."""
    contrast, strip = max((_contrast(page, strip), strip) for strip in _STRIPS)
    if contrast <= _WORTH_REFINING:
        return None
    for step in (4, 2, 1):
        axis, start, end = strip
        nearby = [(axis, start, end + move) for move in (-step, step)]
        nearby += [(axis, start + move, end) for move in (-step, step) if start]
        contrast, strip = max((contrast, strip), *((_contrast(page, other), other) for other in nearby))
    if contrast <= 0:
        return None
    inside = _inside(page, strip)
    points = page.points[~inside if strip[1] == 0 and inside.mean() >= 0.5 else inside]
    (left, top), (right, bottom) = np.maximum([points.min(axis=0), points.max(axis=0)], 0).astype(int).tolist()
    return left, top, max(right - left, 1), max(bottom - top, 1)


def _inside(page: Descriptors, strip: Strip) -> NDArray[np.bool_]:
    axis, start, end = strip
    places = np.argsort(np.argsort(page.points[:, axis])) * _WHOLE // len(page.points)
    return (start <= places) & (places < end)


def _contrast(page: Descriptors, strip: Strip) -> float:
    """Return the log likelihood ratio for the strip and the rest of the page being by two writers."""
    inside = _inside(page, strip)
    if min(inside.mean(), 1 - inside.mean()) * page.amount < LEAST_AMOUNT:
        return -np.inf
    return -log_ratio_alone(shipped().calibrations, profiles([page.signature(inside), page.signature(~inside)]))
