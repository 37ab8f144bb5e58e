"""A page as its frequent classes: the paper's D = {Rpr(C), P(C), Cov}, in whole numbers so that it stores small."""

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.patterns.clustering import standardised
from whosehand.methods.patterns.components import spread
from whosehand.methods.protocol import Arrays

MOST_MEMBERS = 512
"""How many members a signature keeps to ask with."""

DIRECTION_UNIT = 127

_MOST_IN_COVARIANCE = 32


def representative(members: NDArray[np.uint8]) -> int:
    """The index of the member whose correlations with the others add up to most."""
    patterns = standardised(members)
    return int((patterns @ patterns.sum(axis=0)).argmax())


def covariance(members: NDArray[np.uint8], most: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The `most` largest variances, with ink as 1, and their unit directions (most, d); zeros past the rank."""
    sample = members[spread(len(members), _MOST_IN_COVARIANCE)]
    deviations = (sample - members.mean(axis=0)) / (255 * np.sqrt(len(sample)))
    values, vectors = np.linalg.eigh(deviations @ deviations.T)  # far smaller than d × d, with the same eigenvalues
    kept = np.flatnonzero(values > 1e-6)[::-1][:most]
    variances, directions = np.zeros(most, np.float32), np.zeros((most, members.shape[1]), np.float32)
    variances[: len(kept)] = values[kept]
    directions[: len(kept)] = vectors[:, kept].T @ deviations / np.sqrt(values[kept, None])
    return variances, directions


def sampled_members(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """The indices of an even sample of the patterns that are in a frequent class."""
    members = np.flatnonzero(labels >= 0)
    return members[spread(len(members), MOST_MEMBERS)]


def representatives(patterns: NDArray[np.uint8], labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """The index of the representative of each frequent class."""
    return np.array([members[representative(patterns[members])] for members in _classes(labels)])


def summarise(patterns: NDArray[np.uint8], labels: NDArray[np.intp], directions: int) -> Arrays:
    """The signature of patterns (windows, d) in c classes, of which -1 is none.

    `counts` (c), `representatives` (c, d), `means` (c, d), `variances` (c, directions) and `directions`
    (c, directions, d) describe the classes, and `members` (m, d) is a sample of their patterns.
    """
    classes = [patterns[members] for members in _classes(labels)]
    variances, axes = zip(*(covariance(members, directions) for members in classes), strict=True)
    return {
        "counts": np.array([len(members) for members in classes], dtype=np.int32),
        "representatives": patterns[representatives(patterns, labels)],
        "means": np.rint([members.mean(axis=0) for members in classes]).astype(np.uint8),
        "variances": np.array(variances),
        "directions": np.rint(np.array(axes) * DIRECTION_UNIT).astype(np.int8),
        "members": patterns[sampled_members(labels)],
    }


def _classes(labels: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
