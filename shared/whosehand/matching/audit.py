"""What a person should look at among the references: wrong labels, one writer under two names, duplicate scans."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whosehand.matching.candidates import Candidates, Scores
from whosehand.matching.confidence import NAMING_THRESHOLD, strangers
from whosehand.matching.copies import copies_among
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles
from whosehand.matching.shortlist import ByWriter, ManyCandidates, Shortlist

FEW_EACH = 16
"""How many references of each writer stand for them, among very many."""

_SUPPORT = np.log(2)
_COPIES = 4  # the nearest references, which may be other scans of a page
_RIVALS = 24  # the nearest references of other writers
_WRITERS = 8
_MOST_ENROLLED = 1_000  # beyond it the bar stays, or it would pass the ratios that true matches get


@dataclass(frozen=True)
class Doubt:
    """A finding about the reference at `index`, and the `other` reference that gives rise to it."""

    kind: Literal["doubtful_label", "same_writer", "duplicate"]
    index: int
    other: int | None
    statement: str


@dataclass(frozen=True)
class Observed:
    """What was seen of some references, by their indices. Those of which nothing is odd are left out."""

    duplicates: list[tuple[int, int]]
    """Each page that is nearer to an earlier one than other text by one hand could be, with that page."""
    lookalikes: list[tuple[int, int]]
    """A reference, with the nearest of each other writer whom it matches well enough for a name, best first."""
    unsupported: list[int]
    """The references that their writer's other references hardly speak for."""


def find_doubts(references: Profiles, labels: Labels, writers: Sequence[str], network: Network) -> list[Doubt]:
    """List every finding, by kind. `labels` holds each reference's place in `writers`."""
    candidates, by_writer, seen = Candidates(references, labels), ByWriter(labels), Observed([], [], [])
    everyone = np.arange(len(labels))
    for index, label in enumerate(labels.tolist()):
        page = references[[index]]
        seen.duplicates.extend((index, int(earlier)) for earlier in copies_among(references[:index], page)[:1])
        scores = candidates.score(network, page, by_writer.of(label))
        seen.lookalikes.extend((index, other) for other in _lookalikes(scores, everyone, labels, candidates.count))
        if -np.inf < candidates.score(network, page, [index]).writers[label] < _SUPPORT:
            seen.unsupported.append(index)
    return doubts_from([seen], by_writer, writers)


def observe(many: ManyCandidates, indices: Labels, nearest: Labels, rivals: Labels, network: Network) -> Observed:
    """Look at some of very many references, each beside only those that are near it.

    Args:
        nearest: For each of `indices`, its nearest few references, nearest first; -1 for none.
        rivals: The same among a few references of each writer, so that other writers' are always among them.
    """
    by_writer, seen, pages = many.by_writer, Observed([], [], []), many.fetch(indices)
    to_cohort = many.to_cohort(pages.vectors)
    for place, (index, close, others) in enumerate(zip(indices.tolist(), nearest, rivals, strict=True)):
        page, label = pages[[place]], int(by_writer.labels[index])
        close, others = close[(close >= 0) & (close != index)], others[others >= 0]
        if len(earlier := close[close < index][:_COPIES]):
            seen.duplicates.extend((index, int(earlier[at])) for at in copies_among(many.fetch(earlier), page)[:1])
        others = others[by_writer.labels[others] != label][:_RIVALS]
        own = by_writer.of(label)
        near = np.unique(np.concatenate([close[:_COPIES], others, by_writer.of(label, FEW_EACH)]))
        shortlist = Shortlist(many, page, near, _WRITERS, to_cohort[place])
        scores, _ = shortlist.score(network, own)
        found = _lookalikes(scores, shortlist.references, shortlist.labels, many.count)
        seen.lookalikes.extend((index, other) for other in found)
        if len(own) > 1:
            if label not in shortlist.writers:
                shortlist = Shortlist(many, page, near, len(near), to_cohort[place])
            if shortlist.score(network, [index])[0].writers[shortlist.writers == label][0] < _SUPPORT:
                seen.unsupported.append(index)
    return seen


def doubts_from(
    observed: Sequence[Observed], by_writer: ByWriter, writers: Sequence[str] | Mapping[int, str]
) -> list[Doubt]:
    """Turn what was seen of all the references into findings, by kind. `writers` gives their labels' names."""
    labels, lookalikes, doubts = by_writer.labels, defaultdict[int, list[int]](list), []
    for index, other in sorted((pair for part in observed for pair in part.lookalikes), key=lambda pair: pair[0]):
        lookalikes[index].append(other)

    def name(index: int) -> str:
        return writers[labels[index]]

    for index, other in sorted(pair for part in observed for pair in part.duplicates):
        clash = f" They are labelled {name(index)} and {name(other)}." if name(index) != name(other) else ""
        doubts.append(Doubt("duplicate", index, other, f"These look like two scans of the same page.{clash}"))
    for index, other in _twins(lookalikes, labels):
        statement = f"{name(index)} and {name(other)} may be one person: their references match."
        doubts.append(Doubt("same_writer", index, other, statement))
    for index in sorted(index for part in observed for index in part.unsupported):
        own = by_writer.of(labels[index])
        if index in lookalikes:
            rival = lookalikes[index][0]
            statement = f"This page is labelled {name(index)}, but it matches {name(rival)} better."
            doubts.append(Doubt("doubtful_label", index, rival, statement))
        elif len(own) > 2:
            statement = f"This page is unlike the other references of {name(index)}."
            doubts.append(Doubt("doubtful_label", index, None, statement))
        elif index == own[1] and own[0] not in lookalikes:
            statement = f"The two references of {name(index)} are unlike each other."
            doubts.append(Doubt("doubtful_label", index, int(own[0]), statement))
    return doubts


def _lookalikes(scores: Scores, references: Labels, labels: Labels, enrolled: int) -> list[int]:
    """Find the best of the scored `references` of each writer who matches well enough for a name, best first."""
    enough = np.log(strangers(min(enrolled, _MOST_ENROLLED)) * NAMING_THRESHOLD / (1 - NAMING_THRESHOLD))
    matched = sorted(np.flatnonzero(scores.writers >= enough), key=lambda writer: -scores.writers[writer])
    return [int(references[np.where(labels == writer, scores.references, -np.inf).argmax()]) for writer in matched]


def _twins(lookalikes: Mapping[int, list[int]], labels: Labels) -> list[tuple[int, int]]:
    """Find an example for each pair of writers of whom each has most of their references matching the other."""
    taken = defaultdict(list)
    for index, others in lookalikes.items():
        for other in others:
            taken[int(labels[index]), int(labels[other])].append((index, other))
    sizes = np.bincount(labels)
    mostly = {pair: examples[0] for pair, examples in taken.items() if 2 * len(examples) > sizes[pair[0]]}
    return [example for (a, b), example in mostly.items() if a < b and (b, a) in mostly]
