"""Groups pages by hand, when nobody says how many hands there are."""

import numpy as np

from whosehand.matching.confidence import Calibrations, Floats
from whosehand.matching.linkage import agglomerate
from whosehand.matching.profiles import Labels, Profiles, Vectors, crowding, similarity_needed, spread

_TWO_PAGES = np.log(8)  # these four are mean log likelihood ratios between the pages of two groups
_CLEAR = np.log(20)
_VERY_CLEAR = np.log(100)
_CERTAIN = np.log(300)
_IN_A_CROWD = 2  # times the similarity of the next nearest groups
_OWN_GROUPS = 2  # a group's nearest few may be more pages of its own hand, and are no part of its crowd
_LEAST = 0.18  # a similarity that one pair of strangers in a hundred reaches
_STEADINESS = 0.9
_COHORT = 2000
_BLOCK = 2048
_ROUNDS = 5


def find_hands(pages: Profiles, calibrations: Calibrations) -> Labels:
    """Group pages by hand, and return a label for each, counting from 0 in order of appearance.

    Near-certain matches join first. Two groups then join if their pages, on average, speak for one writer, which
    unrelated pages do not change. More is asked where several other groups come almost as close, and where both
    groups hold one of the `bars`. That is repeated as the groups improve.
    """
    if not len(pages):
        return np.zeros(0, np.intp)
    certain = similarity_needed(calibrations, _CERTAIN, pages.quality)
    labels = agglomerate(pages.vectors.copy(), certain / 2, np.ones(len(pages), np.intp))
    for _ in range(_ROUNDS):
        hands, sizes = pages.averaged(labels), np.bincount(labels)
        least, own = bars(hands, sizes, calibrations)
        # A crowd may be the same hand's other pages, so a clear match is enough, unless many groups had a try at it.
        enough = float(np.clip(np.log(len(hands) / 4), _CLEAR, _CERTAIN))
        most = similarity_needed(calibrations, enough, hands.quality)
        needed = np.clip(_IN_A_CROWD * _crowding_among(hands.vectors), least, most)
        joined = agglomerate(hands.vectors, needed / 2, sizes, own)
        labels = joined[labels]
        if joined.max() + 1 == len(hands):
            break
    return labels


def bars(hands: Profiles, sizes: Labels, calibrations: Calibrations) -> tuple[Floats, Floats]:
    """Return the least similarity at which averaged groups join, and two more bars that count if both hold them.

    The first bar is that of a lone page, since two of them may match by chance. The second is that of a steady hand.
    Many pages that are all alike show how little their writer varies, and two such groups that are less like each other
    than that are scribes who were trained alike, unless they match very clearly.
    """
    lone = np.where(sizes == 1, similarity_needed(calibrations, _TWO_PAGES, hands.quality), -np.inf)
    within = np.einsum("ij,ij->i", hands.vectors, hands.vectors) - 1 / sizes  # its pairs' mean, times 1 - 1 / size
    steady = np.minimum(_STEADINESS * within, similarity_needed(calibrations, _VERY_CLEAR, hands.quality))
    return np.maximum(similarity_needed(calibrations, 0, hands.quality), _LEAST), np.column_stack([lone, steady])


def _crowding_among(hands: Vectors) -> Floats:
    """Measure how close the nearest other hands come to each one, leaving out its best matches."""
    cohort = spread(len(hands), _COHORT)
    rivals, crowded = hands[cohort], np.empty(len(hands))
    for start in range(0, len(hands), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(hands)))
        similarities = hands[rows] @ rivals.T
        similarities[rows[:, None] == cohort] = -np.inf
        for _ in range(_OWN_GROUPS):
            similarities[rows - start, similarities.argmax(axis=1)] = -np.inf
        crowded[rows] = crowding(similarities)
    return crowded
