"""Runs of one hand through an ordered volume."""

from dataclasses import dataclass

import numpy as np

from whosehand.matching.confidence import MOST_CONFIDENT, Floats
from whosehand.matching.grouping import bars, find_hands
from whosehand.matching.linkage import renumber
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles
from whosehand.matching.weighing import evidence, weighed

_GOING_ON = np.log(2)  # a hand tends to go on from one page to the next, which lowers the bar for a lone page


@dataclass(frozen=True)
class Runs:
    """A value for each page of a volume."""

    hands: Labels
    """Counting from 0 in order of appearance. A hand that returns keeps its label."""
    confidences: Floats
    """Where the hand differs from that of the page before, the probability that the writer does; elsewhere NaN."""


def find_runs(pages: Profiles, network: Network) -> Runs:
    """Divide ordered pages into runs of one hand.

    The pages are grouped as if they had no order. A page left alone, such as a stained one or one on which the hand
    changes, then joins the likelier of its neighbours, but only if its writing speaks for that hand.
    """
    hands = find_hands(pages, network)
    changes, log_odds = _changes(pages, hands, network)
    sizes = np.bincount(hands)
    for change in changes[np.argsort(log_odds, kind="stable")[: np.count_nonzero(log_odds < _GOING_ON)]]:
        for page, neighbour in ((change, change - 1), (change - 1, change)):
            if sizes[hands[page]] == 1:
                hands[page] = hands[neighbour]
                sizes[hands[page]] += 1
    hands, confidences = renumber(hands), np.full(len(hands), np.nan)
    changes, log_odds = _changes(pages, hands, network)
    confidences[changes] = np.minimum(1 / (1 + np.exp(-log_odds)), MOST_CONFIDENT)
    return Runs(hands, confidences)


def _changes(pages: Profiles, hands: Labels, network: Network) -> tuple[Labels, Floats]:
    """Find the pages where the hand changes, and the log odds for two writers: how far the hands are from joining."""
    changes, averaged = 1 + np.flatnonzero(np.diff(hands)), pages.averaged(hands)
    least, own = bars(averaged, np.bincount(hands), network)
    pairs = np.array([hands[changes - 1], hands[changes]])
    similarities = np.array([averaged.vectors[one] @ averaged.vectors[other] for one, other in pairs.T])
    bar = np.maximum(least[pairs].mean(axis=0), own[pairs].min(axis=0).max(axis=1))
    quality = averaged.quality[pairs].mean(axis=0)
    at_bar, found = (weighed(network, 1, evidence(each, quality, quality)) for each in (bar, similarities))
    return changes, at_bar - found
