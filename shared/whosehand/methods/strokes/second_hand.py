"""A second hand within one page."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import log_ratio_alone
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.descriptors import Descriptors

LEAST_AMOUNT = 40
"""A part with fewer letters than this is not judged."""

_STRIPS = 6


def sharpest_contrast(page: Descriptors) -> tuple[float, NDArray[np.bool_]]:
    """How unlike the rest the most unlike part of a page is, and that part's points; -inf if the page is too short."""
    parts = [part for part in _parts(page.points) if min(part.mean(), 1 - part.mean()) * page.amount >= LEAST_AMOUNT]
    if not parts:
        return -np.inf, np.zeros(len(page.points), bool)
    contrasts = [_contrast(page, part) for part in parts]
    return max(contrasts), parts[int(np.argmax(contrasts))]


def _parts(points: NDArray[np.float32]) -> Iterator[NDArray[np.bool_]]:
    x, y = (np.argsort(np.argsort(axis)) * _STRIPS // len(points) for axis in points.T)
    for cut in range(1, _STRIPS):
        yield y >= cut
        yield x >= cut
    for top, bottom in combinations(range(1, _STRIPS), 2):
        yield (y >= top) & (y < bottom)


def _contrast(page: Descriptors, part: NDArray[np.bool_]) -> float:
    pair = profiles([page.signature(part), page.signature(~part)])
    return -log_ratio_alone(shipped().calibrations, pair)
