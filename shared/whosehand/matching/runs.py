"""Runs of one hand through an ordered volume."""

import numpy as np

from whosehand.matching.confidence import Calibrations
from whosehand.matching.hands import find_hands, join_hands, surroundings
from whosehand.matching.profiles import Labels, Profiles, evidence

_MOST_STAYING = 4.0  # odds; more would swallow a single leaf in another hand


def find_runs(pages: Profiles, calibrations: Calibrations) -> Labels:
    """A hand for each page, counting from 0 in order of appearance. A hand that returns keeps its label.

    The pages are first grouped as if they had no order. Each change that this suggests must then outweigh the odds
    that a hand goes on from one page to the next, as the volume itself shows them.
    """
    hands = find_hands(pages, calibrations)
    changes = np.flatnonzero(np.diff(hands))
    if not len(changes):
        return hands
    stretches = np.searchsorted(changes, np.arange(len(pages)))
    calibration, crowded = surroundings(pages.pooled(hands).vectors, calibrations)
    pooled = pages.pooled(stretches)
    rows = evidence(
        np.einsum("ij,ij->i", pooled.vectors[:-1], pooled.vectors[1:]),
        (crowded[hands[changes]] + crowded[hands[changes + 1]]) / 2,
        (pooled.quality[:-1] + pooled.quality[1:]) / 2,
    )
    staying = min((len(pages) - len(changes)) / (len(changes) + 1), _MOST_STAYING)
    kept = calibration.log_ratios(rows) + np.log(staying) < 0
    return join_hands(pages, np.cumsum([0, *kept])[stretches], calibrations)
