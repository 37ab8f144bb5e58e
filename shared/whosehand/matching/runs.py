"""Runs of one hand through an ordered volume."""

import numpy as np

from whosehand.matching.confidence import Calibrations, Floats
from whosehand.matching.hands import find_hands, join_hands, surroundings
from whosehand.matching.profiles import Labels, Profiles, evidence, means

_REACH = 4
_STAY = 1.0  # the log odds that a page is in the hand of the one before, until the pages are looked at


def find_runs(pages: Profiles, calibrations: Calibrations) -> Labels:
    """A hand for each page, counting from 0 in order of appearance. A hand that returns keeps its label."""
    if len(pages) < 2:
        return np.zeros(len(pages), np.intp)
    hands = find_hands(pages, calibrations)
    calibration, crowded = surroundings(means(pages.vectors, hands), calibrations)
    crowded, vectors, reliability = crowded[hands], pages.vectors, pages.reliability
    log_ratios = np.full((len(pages), _REACH), -np.inf)
    for gap in range(1, _REACH + 1):
        late, early = slice(gap, None), slice(None, -gap)
        similarity = np.einsum("ij,ij->i", vectors[late], vectors[early])
        log_ratios[late, gap - 1] = calibration.log_ratios(
            evidence(similarity, (crowded[late] + crowded[early]) / 2, (reliability[late] + reliability[early]) / 2)
        )
    return join_hands(pages, segment(log_ratios), calibrations)


def segment(log_ratios: Floats) -> Labels:
    """The likeliest cut into runs, as a rising label for each page (Viterbi's algorithm).

    `log_ratios[i, k]` is the evidence that pages i and i - k - 1 share a writer. A page that continues a run earns
    its mean ratio with the run's last few pages, so that one poor page does not end the run for those after it.
    """
    count, reach = log_ratios.shape
    gains = np.logaddexp.accumulate(log_ratios, axis=1) - np.log(np.arange(1, reach + 1)) + _STAY
    best = np.array([0.0, *[-np.inf] * (reach - 1)])  # by how many pages of its run come before this page
    before = np.zeros((count, reach), np.intp)
    for page in range(1, count):
        continued = best + gains[page]
        longest = reach - 2 + int(continued[-1] > continued[-2])
        before[page] = [best.argmax(), *range(reach - 2), longest]
        best = np.array([best.max(), *continued[before[page, 1:]]])
    starts, state = np.zeros(count, bool), int(best.argmax())
    for page in range(count - 1, 0, -1):
        starts[page], state = state == 0, before[page, state]
    return np.cumsum(starts)
