"""What a person should look at among the references: wrong labels, one writer under two names, duplicate scans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibrations, judge
from whosehand.matching.profiles import Labels, Profiles

_UNLIKE = np.log(1 / 100)
_DUPLICATE = 0.5
_BLOCK = 1024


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
    """Every finding, by kind. `labels` holds each reference's place in `writers`."""
    candidates = Candidates(references, labels)
    originals = dict(_duplicates(references))
    doubts = []
    for index, other in originals.items():
        statement = "These two references look like scans of the same page."
        if labels[index] != labels[other]:
            statement += f" They are labelled {writers[labels[index]]} and {writers[labels[other]]}: check both."
        doubts.append(Doubt("duplicate", index, other, statement))
    lookalikes = _lookalikes(candidates, calibrations)
    twins = _twins(lookalikes, labels)
    for index, other in twins.values():
        names = f"{writers[labels[index]]} and {writers[labels[other]]}"
        doubts.append(Doubt("same_writer", index, other, f"{names} may be one person: their references match."))
    for index, other in _misfits(candidates, calibrations, lookalikes):
        name = writers[labels[index]]
        if other is None:
            doubts.append(Doubt("doubtful_label", index, None, f"This page is unlike the other references of {name}."))
        elif frozenset(labels[[index, other]].tolist()) not in twins:
            statement = f"This page is labelled {name}, but it matches {writers[labels[other]]} better."
            doubts.append(Doubt("doubtful_label", index, other, statement))
    return doubts


def _duplicates(references: Profiles) -> Iterator[tuple[int, int]]:
    """Pages that are nearer to an earlier one than other text by the same hand could be, and that earlier page."""
    units = references.vectors * np.sqrt(references.reliability, dtype=np.float32)[:, None]
    noise = (1 - references.reliability).astype(np.float32)
    for index in range(1, len(units)):
        distances = (1 - units[:index] @ units[index]) / np.minimum(noise[:index], noise[index])
        if distances.min() < _DUPLICATE:
            yield index, int(distances.argmin())


def _lookalikes(candidates: Candidates, calibrations: Calibrations) -> dict[int, int]:
    """References that would be given another writer's name if their own were not enrolled, and their best match."""
    found = {}
    for index, label in enumerate(candidates.labels):
        own = np.flatnonzero(candidates.labels == label)
        writers, references = candidates.log_ratios(calibrations, candidates.references[[index]], own)
        if judge(writers)[1]:
            found[index] = int(np.where(candidates.labels == writers.argmax(), references, -np.inf).argmax())
    return found


def _twins(lookalikes: dict[int, int], labels: Labels) -> dict[frozenset[int], tuple[int, int]]:
    """Pairs of writers of whom each has most of their references taken for the other's, with one example."""
    taken = defaultdict(list)
    for index, other in lookalikes.items():
        taken[int(labels[index]), int(labels[other])].append((index, other))
    sizes = np.bincount(labels)
    mostly = {pair: examples[0] for pair, examples in taken.items() if 2 * len(examples) > sizes[pair[0]]}
    return {frozenset((a, b)): example for (a, b), example in mostly.items() if a < b and (b, a) in mostly}


def _misfits(
    candidates: Candidates, calibrations: Calibrations, lookalikes: dict[int, int]
) -> Iterator[tuple[int, int | None]]:
    """References that, left out, go to another writer, or match none of two or more others of their own writer."""
    sizes = np.bincount(candidates.labels)
    for index, label in enumerate(candidates.labels):
        if sizes[label] > 2 or index in lookalikes:
            writers, _ = candidates.log_ratios(calibrations, candidates.references[[index]], [index])
            if index in lookalikes and writers.argmax() != label and judge(writers)[1]:
                yield index, lookalikes[index]
            elif sizes[label] > 2 and writers[label] < _UNLIKE:
                yield index, None
