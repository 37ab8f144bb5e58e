"""An archive's questions, answered by `strokes`. docs/method.md explains how."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.audit import Doubt, find_doubts
from whosehand.matching.comparison import comparison
from whosehand.matching.copies import copies_among
from whosehand.matching.grouping import find_hands
from whosehand.matching.passage_hands import changes_within, hands_of_passages
from whosehand.matching.profiles import Labels
from whosehand.matching.runs import Runs, find_runs
from whosehand.matching.weighing import log_ratio_alone
from whosehand.methods.protocol import Arrays, Reference
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.collection import Collection
from whosehand.methods.strokes.gallery import numbered
from whosehand.records.rows import Comparison

_RUN_ON = 100  # letters: a shorter passage is a note


def compare(a: Arrays, b: Arrays) -> Comparison:
    """Return how strongly two signatures speak for one writer. Their order does not matter."""
    return comparison(log_ratio_alone(shipped().network, profiles([a, b])), shipped().writers)


def group(signatures: Sequence[Arrays]) -> Labels:
    """Find a hand for each page, counting from 0 in order of appearance. A page that matches nothing has its own."""
    return find_hands(profiles(signatures), shipped().network)


def runs(signatures: Sequence[Arrays]) -> Runs:
    """Find the hand of each page of an ordered volume without its blank leaves, and how sure each change is."""
    return find_runs(profiles(signatures), shipped().network)


def hands_of(passages: Sequence[Arrays], pages: Labels) -> Labels:
    """Find a hand for each passage, given the page that each is on. A page's main passage comes first."""
    return hands_of_passages(profiles(passages), pages, shipped().network)


def runs_by_passages(pages: Sequence[Sequence[Arrays]]) -> tuple[Runs, list[int]]:
    """Find a volume's runs from the first two passages of each page, and which of the two belongs to the run.

    That is the main one, unless its hand is on no other page and the second carries a neighbour's run on: an addition
    in the space that a scribe left is no run, though it be the longer text.
    """
    chosen = [0] * len(pages)
    found = runs([page[0] for page in pages])
    is_alone = np.bincount(found.hands)[found.hands] == 1
    doubtful = {at for at, page in enumerate(pages) if is_alone[at] and len(page) > 1 and page[1]["amount"] >= _RUN_ON}
    if doubtful:
        hands = runs([page[at in doubtful] for at, page in enumerate(pages)]).hands.tolist()
        for at in doubtful:
            chosen[at] = int(hands[at] in (*hands[max(at - 1, 0) : at], *hands[at + 1 : at + 2]))
    return runs([page[at] for page, at in zip(pages, chosen, strict=True)]) if any(chosen) else found, chosen


def changes_within_pages(pages: Sequence[Sequence[Arrays]], hands: Labels) -> dict[int, tuple[int, int]]:
    """Find the pages of a volume within which the hand changes, as `changes_within` gives them."""
    on_page = np.repeat(np.arange(len(pages)), [len(page) for page in pages])
    passages = profiles([each for page in pages for each in page])
    found = changes_within(passages, on_page, hands, shipped().network) if pages else ()
    return {page: (later, other) for page, later, other in found}


def audit(references: Sequence[Reference]) -> list[Doubt]:
    """Find labels that look wrong, writers who may be one person, and duplicate scans."""
    if not references:
        return []
    writers, labels = numbered([reference.writer for reference in references])
    pages = profiles([reference.signature for reference in references])
    return find_doubts(pages, labels, writers, shipped().network)


def most_alike(signatures: Sequence[Arrays], known: int) -> list[int]:
    """Find, for each page after the first `known`, the index of the one among those that it is most like."""
    pages = Collection(signatures).embedded
    return [int((pages[:known] @ page).argmax()) for page in pages[known:]]


def later_copies(signatures: Sequence[Arrays]) -> list[int]:
    """Return the indices of the pages that are other scans of an earlier one."""
    pages = profiles(signatures)
    return [index for index in range(1, len(pages)) if len(copies_among(pages[:index], pages[[index]]))]
