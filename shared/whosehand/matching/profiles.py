"""Pages as vectors whose dot products mean the same for a line as for a full page, and the evidence drawn from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.matching.confidence import Calibration, Calibrations, Floats, interpolate

Vectors = NDArray[np.float32]
Labels = NDArray[np.intp]

RIVALS = 3
"""How many of the nearest other writers make up a page's crowding."""

_AMPLE = 600  # letters; the calibration has seen few longer pieces
_SHORT = 160  # letters
_SHORT_DOUBT = 4.0  # in log ratio, each time that a short sample is shorter by a factor of e
_MARGIN = 0.2  # keeps closeness finite: similarities near 1 differ by noise alone


@dataclass(frozen=True)
class Profiles:
    """One row for each page.

    A page's *reliability*, from 0 to 1, is the cosine to expect between it and as much other text from the same
    sitting. Its vector has the length 1 / sqrt(reliability). So a dot product, here called a *similarity*, estimates
    the cosine that two hands would have if there were no end of either (Spearman's correction for attenuation).
    """

    vectors: Vectors
    quality: Floats
    """Two columns: the reliability, and the logarithm of the amount of writing. A script that is far from all that the
    model has seen makes a page more reliable than its length explains, and makes strangers look alike."""

    @classmethod
    def of(cls, units: Vectors, agreement: ArrayLike, amount: ArrayLike) -> "Profiles":
        """From rows of length one, which are overwritten, the cosine between each page's halves, and its letters."""
        halves = np.clip(agreement, 0.15, 0.995).astype(np.float64)
        reliability = 2 * halves / (1 + halves)  # Spearman and Brown: from half of the text to all of it
        units /= np.sqrt(reliability, dtype=np.float32)[:, None]
        return cls(units, np.column_stack([reliability, np.log(np.clip(amount, 1, _AMPLE))]))

    @property
    def reliability(self) -> Floats:
        return self.quality[:, 0]

    def pooled(self, labels: Labels) -> "Profiles":
        """One row for each group: its dot product with another is the mean similarity of their pages."""
        sizes = np.bincount(labels)
        quality = np.column_stack([np.bincount(labels, column) / sizes for column in self.quality.T])
        sums = np.zeros((len(sizes), self.vectors.shape[1]), np.float32)
        for label, vector in zip(labels, self.vectors, strict=True):
            sums[label] += vector
        sums /= sizes[:, None]
        return Profiles(sums, quality)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | Labels | list[int]) -> "Profiles":
        return Profiles(self.vectors[rows], self.quality[rows])


def closeness(similarity: ArrayLike) -> Floats:
    """A similarity on the scale on which evidence adds up: a step counts for more the nearer it is to 1."""
    return -np.log(1 + _MARGIN - np.minimum(similarity, 1), dtype=np.float64)


def crowding(similarities: NDArray[np.floating]) -> Floats:
    """The mean similarity of the nearest rivals along the last axis, where -inf is no rival; 0 if there is none."""
    nearest = np.sort(similarities, axis=-1)[..., -RIVALS:]
    present = np.isfinite(nearest)
    return np.where(present, nearest, 0).sum(axis=-1, dtype=np.float64) / np.maximum(present.sum(axis=-1), 1)


def evidence(similarity: ArrayLike, crowded: ArrayLike, quality: Floats) -> Floats:
    """Shape (..., 4), from the similarity of pairs of pages and each pair's mean crowding and mean quality."""
    return np.stack(np.broadcast_arrays(closeness(similarity), closeness(crowded), *quality.T), axis=-1)


def log_ratio_alone(calibrations: Calibrations, pair: Profiles) -> float:
    """The log likelihood ratio for two pages when there are no other writers to compare them with."""
    rows = evidence(pair.vectors[0] @ pair.vectors[1], 0, pair.quality.mean(axis=0))
    return float(interpolate(calibrations, 1).log_ratios(rows))


def discounted(log_ratios: ArrayLike, quality: Floats, rivals: int) -> Floats:
    """Discount evidence for one writer, down to none, where the samples are short and few rivals show the crowd.

    A few words of a script that the calibration has not seen look alike whoever wrote them.
    """
    unseen = max(1 - rivals / RIVALS, 0)
    doubt = _SHORT_DOUBT * unseen**2 * np.maximum(np.log(_SHORT) - quality[..., 1], 0)
    return np.asarray(log_ratios) - np.clip(log_ratios, 0, doubt)


def similarity_needed(calibration: Calibration, log_ratio: float, crowded: Floats, quality: Floats) -> Floats:
    """The similarity at which pairs of pages reach a log likelihood ratio."""
    shortfall = log_ratio - calibration.log_ratios(evidence(_MARGIN, crowded, quality))
    return 1 + _MARGIN - np.exp(-shortfall / calibration.weights[0])


def spread(count: int, most: int) -> Labels:
    """Up to `most` indices, evenly spread below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
