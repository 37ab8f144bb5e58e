"""The arithmetic of accuracy: shares with intervals, average precision and calibration error."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Z = 1.96
_BINS = 10


def share(values: ArrayLike, writers: ArrayLike) -> tuple[float, float, float]:
    """The mean of values between 0 and 1, with the ends of its 95% Wilson interval.

    One writer's pages tend to fail together, so the number of pages is reduced by Kish's design effect.
    """
    values = np.asarray(values, dtype=np.float64)
    mean, count = float(values.mean()), float(len(values))
    by_writer = np.bincount(np.unique(writers, return_inverse=True)[1], values - mean)
    variance = float(np.square(by_writer).sum()) / count**2
    if variance > 0:
        count = min(count, mean * (1 - mean) / variance)
    centre = (mean + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * np.sqrt(mean * (1 - mean) / count + (_Z / (2 * count)) ** 2) / (1 + _Z**2 / count)
    return mean, float(np.clip(centre - reach, 0, mean)), float(np.clip(centre + reach, mean, 1))


def average_precision(scores: NDArray[np.float64], relevant: NDArray[np.bool_]) -> float:
    """The mean precision at each relevant item. Ties count against it, and one that scores -inf is never found."""
    order = np.lexsort((relevant, -scores))
    places = np.flatnonzero(relevant[order] & np.isfinite(scores[order])) + 1
    return float((np.arange(1, len(places) + 1) / places).sum() / relevant.sum())


def bins(confidences: NDArray[np.float64]) -> Iterator[NDArray[np.bool_]]:
    """The members of each tenth of the range of confidence that has any, from the lowest."""
    tenths = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    return (tenths == tenth for tenth in np.unique(tenths))


def calibration_error(confidences: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The expected calibration error: the gap between confidence and the share right, averaged over ten bins."""
    return float(sum(abs((confidences - right)[members].sum()) for members in bins(confidences)) / len(right))
