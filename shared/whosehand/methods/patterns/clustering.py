"""Sequential clustering of patterns by correlation (section 3.1 of the paper)."""

import numpy as np
from numpy.typing import NDArray

FREQUENT = 5
"""The paper's Φ: a class with fewer members is dropped."""

MOST_CLASSES = 160

_TINY = 1e-9  # a window of one shade correlates with nothing


def standardised(patterns: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Patterns with mean 0 and length 1, so that the dot product of two is their correlation."""
    centred = _centred(patterns)
    return centred / np.sqrt(np.square(centred).sum(axis=1, keepdims=True) + _TINY)


def cluster(patterns: NDArray[np.uint8], threshold: float) -> NDArray[np.intp]:
    """The class of each pattern. In turn, each joins the class whose mean it is most like, or else starts one."""
    sums = np.zeros(patterns.shape, dtype=np.float32)
    means = np.zeros_like(sums)
    labels, count = [], 0
    for centred, pattern in zip(_centred(patterns), standardised(patterns), strict=True):
        correlations = means[: count + 1].dot(pattern)
        label = int(correlations.argmax())
        if correlations[label] < threshold:
            label, count = count, count + 1
        total = sums[label]
        total += centred
        np.multiply(total, (total.dot(total) + _TINY) ** -0.5, out=means[label])
        labels.append(label)
    return np.array(labels, dtype=np.intp)


def frequent(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the classes again from the most frequent down, with -1 for the members of those that are dropped."""
    counts = np.bincount(labels)
    kept = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= FREQUENT), MOST_CLASSES)]
    numbers = np.full(len(counts), -1)
    numbers[kept] = np.arange(len(kept))
    return numbers[labels]


def _centred(patterns: NDArray[np.uint8]) -> NDArray[np.float32]:
    return patterns - patterns.mean(axis=1, keepdims=True, dtype=np.float32)
