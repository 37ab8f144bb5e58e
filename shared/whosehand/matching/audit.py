"""What a person should look at among the references: wrong labels, one writer under two names, duplicate scans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import NAMING_THRESHOLD, Calibrations, strangers
from whosehand.matching.copies import copies_among
from whosehand.matching.profiles import Labels, Profiles

_SUPPORT = np.log(2)


@dataclass(frozen=True)
class Doubt:
    """A finding about the reference at `index`, and the `other` reference that gives rise to it."""

    kind: Literal["doubtful_label", "same_writer", "duplicate"]
    index: int
    other: int | None
    statement: str


def find_doubts(
    references: Profiles, labels: Labels, writers: Sequence[str], calibrations: Calibrations
) -> list[Doubt]:
    """List every finding, by kind. `labels` holds each reference's place in `writers`."""
    names = [writers[label] for label in labels]
    candidates = Candidates(references, labels)
    lookalikes = _lookalikes(candidates, calibrations)
    twins = _twins(lookalikes, labels)
    doubts = []
    for index, other in _duplicates(references):
        clash = f" They are labelled {names[index]} and {names[other]}." if names[index] != names[other] else ""
        doubts.append(Doubt("duplicate", index, other, f"These look like two scans of the same page.{clash}"))
    for index, other in twins:
        statement = f"{names[index]} and {names[other]} may be one person: their references match."
        doubts.append(Doubt("same_writer", index, other, statement))
    for index in _unsupported(candidates, calibrations):
        own = np.flatnonzero(labels == labels[index])
        if lookalikes[index]:
            rival = lookalikes[index][0]
            statement = f"This page is labelled {names[index]}, but it matches {names[rival]} better."
            doubts.append(Doubt("doubtful_label", index, rival, statement))
        elif len(own) > 2:
            statement = f"This page is unlike the other references of {names[index]}."
            doubts.append(Doubt("doubtful_label", index, None, statement))
        elif index == own[1] and not lookalikes[own[0]]:
            statement = f"The two references of {names[index]} are unlike each other."
            doubts.append(Doubt("doubtful_label", index, int(own[0]), statement))
    return doubts


def _unsupported(candidates: Candidates, calibrations: Calibrations) -> Iterator[int]:
    """Yield the references that their writer's other references hardly speak for."""
    for index, label in enumerate(candidates.labels):
        if -np.inf < candidates.score(calibrations, candidates.references[[index]], [index]).writers[label] < _SUPPORT:
            yield index


def _duplicates(references: Profiles) -> Iterator[tuple[int, int]]:
    """Yield each page that is nearer to an earlier one than other text by one hand could be, with that page."""
    for index in range(1, len(references)):
        for earlier in copies_among(references[:index], references[[index]])[:1]:
            yield index, int(earlier)


def _lookalikes(candidates: Candidates, calibrations: Calibrations) -> list[list[int]]:
    """Find, for each reference, the nearest reference of each other writer whom it matches well enough for a name."""
    enough = np.log(strangers(candidates.count) * NAMING_THRESHOLD / (1 - NAMING_THRESHOLD))
    found = []
    for index, label in enumerate(candidates.labels):
        own = np.flatnonzero(candidates.labels == label)
        scores = candidates.score(calibrations, candidates.references[[index]], own)
        writers, references = scores.writers, scores.references
        matched = sorted(np.flatnonzero(writers >= enough), key=lambda writer: -writers[writer])
        found.append([int(np.where(candidates.labels == writer, references, -np.inf).argmax()) for writer in matched])
    return found


def _twins(lookalikes: list[list[int]], labels: Labels) -> list[tuple[int, int]]:
    """Find an example for each pair of writers of whom each has most of their references matching the other."""
    taken = defaultdict(list)
    for index, others in enumerate(lookalikes):
        for other in others:
            taken[int(labels[index]), int(labels[other])].append((index, other))
    sizes = np.bincount(labels)
    mostly = {pair: examples[0] for pair, examples in taken.items() if 2 * len(examples) > sizes[pair[0]]}
    return [example for (a, b), example in mostly.items() if a < b and (b, a) in mostly]
