"""Sorts the passages of many pages into hands, and finds the pages within which a volume's hand changes."""

from collections.abc import Iterator

import numpy as np

from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Floats, posterior
from whosehand.matching.grouping import find_hands
from whosehand.matching.linkage import renumber
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles
from whosehand.matching.weighing import similarity_needed

_LIKELIER_THAN_NOT = 0.5


def hands_of_passages(passages: Profiles, pages: Labels, network: Network) -> Labels:
    """Give each passage a hand, counting from 0 in order of appearance, but with the main hands first.

    The main passages are grouped as pages are. Any other joins the hand that probably wrote it, but never shares
    one with the main passage of its own page. Those that are left are grouped among themselves.

    Args:
        pages: The page of each passage, counting from 0. A page's passages follow one another, the main one first.
    """
    is_main = np.diff(pages, prepend=-1) > 0
    mains, hands = passages[np.flatnonzero(is_main)], np.full(len(pages), -1, np.intp)
    hands[is_main] = main_hands = find_hands(mains, network)
    if is_main.all():
        return hands
    candidates, starts = Candidates(mains, main_hands), np.flatnonzero(is_main)
    for index in np.flatnonzero(~is_main).tolist():
        page = int(pages[index])
        log_ratios, own = candidates.score(network, passages[[index]]).writers, main_hands[page]
        hands[index] = likely_hand(log_ratios, own)
        if hands[index] < 0 and hands[starts[page]] == own and is_likely(log_ratios, own):
            others = np.flatnonzero((main_hands == own) & (np.arange(len(mains)) != page))
            if takes_the_hand(passages[[starts[page], index]], mains[others]):
                hands[index], hands[starts[page]] = own, -1
    left = np.flatnonzero(hands < 0)
    hands[left] = candidates.count + find_hands(passages[left], network)
    return with_mains_first(hands, starts)


def with_mains_first(hands: Labels, mains: Labels) -> Labels:
    """Number hands from 0: first those of the passages at the indices `mains`, then the others, as they appear."""
    return renumber(np.append(hands[mains], hands))[len(mains) :]


def likely_hand(log_ratios: Floats, main: int) -> int:
    """Give the hand that probably wrote a passage, which is never the `main` hand of its page, or else -1."""
    chances = posterior(log_ratios)
    chances[main] = 0
    return int(chances.argmax()) if chances.max() > _LIKELIER_THAN_NOT else -1


def is_likely(log_ratios: Floats, hand: int) -> bool:
    """Tell whether one hand probably wrote a passage."""
    return bool(posterior(log_ratios)[hand] > _LIKELIER_THAN_NOT)


def takes_the_hand(pair: Profiles, others: Profiles) -> bool:
    """Tell whether the second of two passages on a page, which both look like one hand, has the better claim to it.

    They are by two scribes of one school. The one who is nearer to that hand's `others` keeps its label.
    """
    return bool((pair.vectors @ others.vectors.sum(axis=0) / np.sqrt(pair.reliability)).argmax())


def changes_within(
    passages: Profiles, pages: Labels, hands: Labels, network: Network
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
        needed = similarity_needed(network, 0, passages.quality[starts[page] + 1])
        if nearest != own and before != after and means[nearest] @ second > needed:
            yield page, int(nearest == after), int(nearest)
