"""Which pages share a hand, when nobody says how many hands there are."""

import numpy as np

from whosehand.matching.candidates import STRANGER_ODDS
from whosehand.matching.confidence import Calibration, Calibrations, Floats, interpolate, strangers
from whosehand.matching.linkage import agglomerate
from whosehand.matching.profiles import Labels, Profiles, Vectors, crowding, similarity_needed, spread

_CERTAIN = np.log(1000)
_OWN_CROWD = np.log(100)  # a crowd that matches so well is taken for the same hand's other pages
_COHORT = 2000
_BLOCK = 2048
_ROUNDS = 3


def find_hands(pages: Profiles, calibrations: Calibrations, drift: float = np.inf) -> Labels:
    """A label for each page, counting from 0 in order of appearance.

    Near-certain matches join first. The groups so far then stand in for the writers when crowding is measured, and
    two groups join if their pages, on average, more likely share a writer than not. That is repeated as they improve.
    Groups stay apart if their similarity is more than `drift` below that of the pages within them.
    """
    if not len(pages):
        return np.zeros(0, np.intp)
    labels = agglomerate(pages.vectors.copy(), _alone(pages, calibrations, _CERTAIN) / 2, np.ones(len(pages), np.intp))
    for _ in range(_ROUNDS):
        hands, sizes = pages.pooled(labels), np.bincount(labels)
        calibration, crowded = surroundings(hands.vectors, calibrations)
        needed = similarity_needed(calibration, np.log(strangers(len(hands), STRANGER_ODDS)), crowded, hands.quality)
        own = _alone(hands, calibrations, _OWN_CROWD)
        needed = np.where(crowded > own, own, np.minimum(needed, _alone(hands, calibrations, _CERTAIN)))
        joined = agglomerate(hands.vectors, np.maximum(needed, _cohesion(pages, hands, labels) - drift) / 2, sizes)
        labels = joined[labels]
        if joined.max() + 1 == len(hands):
            break
    return labels


def surroundings(hands: Vectors, calibrations: Calibrations) -> tuple[Calibration, Floats]:
    """The calibration for matching one hand with the others, and each one's crowding, leaving out its best match."""
    cohort = spread(len(hands), _COHORT)
    rivals, crowded = hands[cohort], np.empty(len(hands))
    for start in range(0, len(hands), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(hands)))
        similarities = hands[rows] @ rivals.T
        similarities[rows[:, None] == cohort] = -np.inf
        similarities[rows - start, similarities.argmax(axis=1)] = -np.inf
        crowded[rows] = crowding(similarities)
    return interpolate(calibrations, max(len(hands) - 1, 1)), crowded


def _alone(pages: Profiles, calibrations: Calibrations, log_ratio: float) -> Floats:
    """The similarity at which pages reach a log ratio, regardless of the other pages."""
    return similarity_needed(interpolate(calibrations, 1), log_ratio, np.zeros(len(pages)), pages.quality)


def _cohesion(pages: Profiles, hands: Profiles, labels: Labels) -> Floats:
    """The mean similarity of different pages within each group; 0 for a page alone."""
    sizes = np.bincount(labels)
    total = np.einsum("ij,ij->i", hands.vectors, hands.vectors) * sizes**2 - np.bincount(labels, 1 / pages.reliability)
    return np.where(sizes > 1, np.minimum(total / np.maximum(sizes * (sizes - 1), 1), 1), 0)
