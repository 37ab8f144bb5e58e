"""Which hand each page is in, and whose it is, once people's decisions are laid over the machine's grouping."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from whosehand.records.decisions import Decision


def inherited_names(cluster_of: Mapping[str, int], before: Mapping[str, str]) -> dict[int, str]:
    """Give each old name to at most one new cluster, the largest overlaps first and, among equals, the oldest name."""
    overlaps = Counter((cluster, before[key]) for key, cluster in cluster_of.items() if key in before)
    names: dict[int, str] = {}
    taken: set[str] = set()
    for cluster, name in sorted(overlaps, key=lambda pair: (-overlaps[pair], len(pair[1]), pair[1], pair[0])):
        if cluster not in names and name not in taken:
            names[cluster] = name
            taken.add(name)
    return names


def apply(machine: Mapping[str, str], standing: Iterable[Decision]) -> tuple[dict[str, str], dict[str, str]]:
    """Apply decisions in order, and return the hand of each page and the writer of each hand."""
    hand_of = dict(machine)
    pages_of: defaultdict[str, set[str]] = defaultdict(set)
    for key, hand in hand_of.items():
        pages_of[hand].add(key)
    writers: dict[str, str] = {}
    for decision in standing:
        target, *others = decision.hands
        if decision.writer is not None:
            writers[target] = decision.writer
        for other in others:
            if other in writers:
                writers.setdefault(target, writers.pop(other))
        for key in [*decision.pages, *(key for other in others for key in pages_of[other])]:
            if key in hand_of:
                pages_of[hand_of[key]].discard(key)
                pages_of[target].add(key)
                hand_of[key] = target
    return hand_of, writers


def last_words(standing: Iterable[Decision]) -> dict[str, Decision]:
    """Find, for each hand that people have decided on, the decision that named it or, if it has no name, the last."""
    words: dict[str, Decision] = {}
    for decision in standing:
        target, *others = decision.hands
        earlier = [words.pop(hand) for hand in (target, *others) if hand in words]
        words[target] = next((word for word in (decision, *earlier) if word.writer), decision)
    return words
