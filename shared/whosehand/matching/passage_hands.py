"""Sorts the passages of many pages into hands, and finds the pages within which a volume's hand changes."""

from collections.abc import Iterator

import numpy as np

from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibrations, Floats, posterior
from whosehand.matching.grouping import find_hands
from whosehand.matching.linkage import renumber
from whosehand.matching.profiles import Labels, Profiles, similarity_needed

_LIKELIER_THAN_NOT = 0.5


def hands_of_passages(passages: Profiles, pages: Labels, calibrations: Calibrations) -> Labels:
    """Give each passage a hand, counting from 0 in order of appearance.

    The main passages are grouped as pages are. Any other joins the hand that probably wrote it, which is never the
    main hand of its own page. Those that are left are grouped among themselves.

    Args:
        pages: The page of each passage, counting from 0. A page's passages follow one another, the main one first.
    """
    is_main = np.diff(pages, prepend=-1) > 0
    mains, hands = passages[np.flatnonzero(is_main)], np.full(len(pages), -1, np.intp)
    hands[is_main] = main_hands = find_hands(mains, calibrations)
    if is_main.all():
        return hands
    candidates = Candidates(mains, main_hands)
    for index in np.flatnonzero(~is_main).tolist():
        log_ratios = candidates.score(calibrations, passages[[index]]).writers
        hands[index] = likely_hand(log_ratios, main_hands[pages[index]])
    left = np.flatnonzero(hands < 0)
    hands[left] = candidates.count + find_hands(passages[left], calibrations)
    return renumber(hands)


def likely_hand(log_ratios: Floats, main: int) -> int:
    """Give the hand that probably wrote a passage, which is never the `main` hand of its page, or else -1."""
    chances = posterior(log_ratios)
    chances[main] = 0
    return int(chances.argmax()) if chances.max() > _LIKELIER_THAN_NOT else -1


def changes_within(
    passages: Profiles, pages: Labels, hands: Labels, calibrations: Calibrations
) -> Iterator[tuple[int, int, int]]:
    """Yield each page on which one run ends and the next begins, with the later hand's passage and the other hand.

    That is so if the hand changes just before or after the page, and its second passage speaks for the hand on the
    other side of that change, more than for the page's own. Passages count from 0 on their page.

    Args:
        pages: As for `hands_of_passages`.
        hands: The hand of each page.
    """
    starts = np.flatnonzero(np.diff(pages, prepend=-1))
    means = passages[starts].averaged(hands).vectors
    for page in np.flatnonzero(np.bincount(pages) > 1).tolist():
        second = passages.vectors[starts[page] + 1]
        own = hands[page]
        before, after = hands[max(page - 1, 0)], hands[min(page + 1, len(hands) - 1)]
        nearest = max((own, before, after), key=lambda hand: float(means[hand] @ second))
        needed = similarity_needed(calibrations, 0, passages.quality[starts[page] + 1])
        if nearest != own and before != after and means[nearest] @ second > needed:
            yield page, int(nearest == after), int(nearest)
