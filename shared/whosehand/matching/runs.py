"""Runs of one hand through an ordered volume."""

import numpy as np

from whosehand.matching.confidence import Calibrations
from whosehand.matching.hands import find_hands, surroundings
from whosehand.matching.linkage import renumber
from whosehand.matching.profiles import Labels, Profiles, evidence

_DRIFT = 0.25  # within one volume, paper and scanner explain no more of a difference than this
_MOST_STAYING = 4.0  # odds; more would swallow a single leaf in another hand


def find_runs(pages: Profiles, calibrations: Calibrations) -> Labels:
    """A hand for each page, counting from 0 in order of appearance. A hand that returns keeps its label.

    The pages are first grouped as if they had no order. A page left alone then joins the likelier of its neighbours,
    if the evidence allows it at the odds of a hand going on from one page to the next, as the volume shows them.
    """
    hands = find_hands(pages, calibrations, _DRIFT)
    changes = np.flatnonzero(np.diff(hands))
    if not len(changes):
        return hands
    pooled, before, after = pages.pooled(hands), hands[changes], hands[changes + 1]
    calibration, crowded = surroundings(pooled.vectors, calibrations)
    rows = evidence(
        [pooled.vectors[a] @ pooled.vectors[b] for a, b in zip(before, after, strict=True)],
        (crowded[before] + crowded[after]) / 2,
        (pooled.quality[before] + pooled.quality[after]) / 2,
    )
    log_odds = calibration.log_ratios(rows) + np.log(
        min((len(pages) - len(changes)) / (len(changes) + 1), _MOST_STAYING)
    )
    sizes = np.bincount(hands)
    for change in changes[np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds > 0)]]:
        for page, neighbour in ((change, change + 1), (change + 1, change)):
            if sizes[hands[page]] == 1:
                hands[page] = hands[neighbour]
                sizes[hands[page]] += 1
    return renumber(hands)
