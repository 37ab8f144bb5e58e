"""Groups pages by hand, when nobody says how many hands there are."""

import numpy as np

from whosehand.matching.confidence import Floats
from whosehand.matching.linkage import agglomerate
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles, Vectors, spread
from whosehand.matching.weighing import crowding, similarity_needed

_LIKELY = np.log(0.6)  # these five are mean log likelihood ratios between the pages of two groups, against look-alikes
_TWO_PAGES = np.log(8)
_CLEAR = np.log(20)
_VERY_CLEAR = np.log(100)
_CERTAIN = np.log(300)
_IN_A_CROWD = 2  # times the similarity of the next nearest groups
_OWN_GROUPS = 2  # a group's nearest few may be more pages of its own hand, and are no part of its crowd
_LEAST = 0.18  # a similarity that one pair of strangers in a hundred reaches
_STEADINESS = 0.9
_COHORT = 2000
_BLOCK = 2048
ROUNDS = 5


def find_hands(pages: Profiles, network: Network) -> Labels:
    """Group pages by hand, and return a label for each, counting from 0 in order of appearance.

    Near-certain matches join first. Two groups then join if their pages, on average, speak for one writer, which
    unrelated pages do not change. More is asked where several other groups come almost as close, and where both
    groups hold one of the `bars`. That is repeated as the groups improve.
    """
    if not len(pages):
        return np.zeros(0, np.intp)
    labels = join_certain(pages, network)
    for _ in range(ROUNDS):
        hands = pages.averaged(labels)
        cohort = cohort_of(len(hands))
        crowded = crowding_among(hands.vectors, np.arange(len(hands)), hands.vectors[cohort], cohort)
        joined = join_hands(hands, np.bincount(labels), crowded, len(hands), network)
        labels = joined[labels]
        if joined.max() + 1 == len(hands):
            break
    return labels


def join_certain(pages: Profiles, network: Network) -> Labels:
    """Give the same label to pages that are all but certainly by one hand."""
    certain = similarity_needed(network, _CERTAIN, pages.quality)
    return agglomerate(pages.vectors.copy(), certain / 2, np.ones(len(pages), np.intp))


def join_hands(hands: Profiles, sizes: Labels, crowded: Floats, among: int, network: Network) -> Labels:
    """Give the same label to averaged groups that speak for one writer. Their vectors are overwritten.

    Args:
        crowded: `crowding_among` for each.
        among: How many groups there are, these and any others.
    """
    least, own = bars(hands, sizes, network)
    # A crowd may be the same hand's other pages, so a clear match is enough, unless many groups had a try at it.
    enough = float(np.clip(np.log(among / 4), _CLEAR, _CERTAIN))
    most = similarity_needed(network, enough, hands.quality)
    return agglomerate(hands.vectors, np.clip(_IN_A_CROWD * crowded, least, most) / 2, sizes, own)


def bars(hands: Profiles, sizes: Labels, network: Network) -> tuple[Floats, Floats]:
    """Return the least similarity at which averaged groups join, and two more bars that count if both hold them.

    The first bar is that of a lone page, since two of them may match by chance. The second is that of a steady hand.
    Many pages that are all alike show how little their writer varies, and two such groups that are less like each other
    than that are scribes who were trained alike, unless they match very clearly.
    """
    lone = np.where(sizes == 1, similarity_needed(network, _TWO_PAGES, hands.quality), -np.inf)
    within = np.einsum("ij,ij->i", hands.vectors, hands.vectors) - 1 / sizes  # its pairs' mean, times 1 - 1 / size
    steady = np.minimum(_STEADINESS * within, similarity_needed(network, _VERY_CLEAR, hands.quality))
    least = np.maximum(similarity_needed(network, _LIKELY, hands.quality), _LEAST)
    return least, np.column_stack([lone, steady])


def cohort_of(count: int) -> Labels:
    """Choose the groups, of so many, against which crowding is measured."""
    return spread(count, _COHORT)


def crowding_among(hands: Vectors, labels: Labels, rivals: Vectors, cohort: Labels) -> Floats:
    """Measure how close the nearest `rivals` come to each hand, leaving out itself and its best matches.

    `labels` number the hands, and `cohort` the rivals.
    """
    crowded = np.empty(len(hands))
    for start in range(0, len(hands), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(hands)))
        similarities = hands[rows] @ rivals.T
        similarities[labels[rows, None] == cohort] = -np.inf
        for _ in range(_OWN_GROUPS):
            similarities[rows - start, similarities.argmax(axis=1)] = -np.inf
        crowded[rows] = crowding(similarities)
    return crowded
