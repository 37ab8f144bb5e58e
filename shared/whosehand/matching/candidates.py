"""Labelled pages, and how strongly a question speaks for each of their writers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Floats
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles, Vectors, spread
from whosehand.matching.weighing import RIVALS, USUAL_DEVIATION, Crowd, crowding, evidence, weighed

STRANGER_ODDS = 1 / 3
"""Where many writers are known, one page in four is expected to be by none of them."""

COHORT = 256
"""How many writers stand for all of them."""

_FREE_TRIES = 1, 3  # a writer with more references than this pays for having so many chances of a lucky match
_LETTERS = 40, 120  # on the reference that matched: the first of those is for a line, and the second for a page
_USUAL_WEIGHT = 6  # how many rivals the usual deviation counts as


@dataclass(frozen=True)
class Scores:
    """How one page matches; -inf where there is nothing to compare."""

    writers: Floats
    """The log likelihood ratio of each writer."""
    references: Floats
    """The log likelihood ratio of each reference."""
    writer_similarities: Floats
    """The similarity of each writer's best reference, or of all of them together if that is higher."""
    similarities: Floats
    """The similarity of each reference."""


@dataclass(frozen=True)
class Writers:
    """How one page matches each writer's references as one long page, and how the other writers crowd round that."""

    similarities: Vectors
    quality: Floats
    crowded: Floats


class Candidates:
    """References, and the writer of each as a label that counts from 0 without a gap.

    A writer is matched by their best reference, so a poor one costs them nothing, or by all their references together,
    so that short ones add up. A match counts for less where other writers crowd round the question or round the
    writer, as those of one script or one school do. A writer's crowding is measured on at most `COHORT` others.
    """

    def __init__(self, references: Profiles, labels: Labels) -> None:
        self.references, self.labels = references, labels
        self.count = int(labels.max()) + 1
        self._alone = np.array_equal(labels, np.arange(self.count))  # then no second copy of the vectors is needed
        self.joined = references if self._alone else references.joined(labels)
        """Each writer's references as one long page."""
        self._cohort = spread(self.count, COHORT)
        self._cohort_vectors = self.joined.vectors[self._cohort]
        self._rivals = self.joined.vectors @ self._cohort_vectors.T
        self._rivals[self._cohort, np.arange(len(self._cohort))] = -np.inf
        self.crowding = crowding(self._rivals)
        self._least_rival = np.sort(self._rivals)[:, -RIVALS:].min(axis=1)

    def evidence(self, question: Profiles) -> Floats:
        """Return a row of evidence for each reference, for one page."""
        return self._match(question, np.ones(len(self.labels), bool)).singly

    def score(self, network: Network, question: Profiles, without: Collection[int] = ()) -> Scores:
        """Score one page as if the references at the indices `without` were absent."""
        shown = np.ones(len(self.labels), bool)
        shown[list(without)] = False
        sizes = np.bincount(self.labels, shown)
        return self._match(question, shown).scores(network, sizes, int(np.count_nonzero(sizes)))

    def best_by_writer(self, scores: NDArray[np.floating]) -> Floats:
        """Return the highest of each writer's references' scores."""
        return highest(scores, self.labels, self.count)

    def _match(self, question: Profiles, shown: NDArray[np.bool_]) -> "Match":
        similarities = self.references.vectors @ question.vectors[0]
        together = similarities.copy() if self._alone else self.joined.vectors @ question.vectors[0]
        writers = Writers(together, self.joined.quality, self.crowding)
        if not shown.all():
            similarities[~shown] = -np.inf
            writers = self._hiding(writers, shown, question)
        return Match(question, similarities, self.references.quality, self.labels, writers)

    def _hiding(self, writers: Writers, shown: NDArray[np.bool_], question: Profiles) -> Writers:
        """Return the writers as they would be with their shown references alone.

        Crowding is measured again only for those who changed, and those whose nearest rivals did.
        """
        is_changed = np.bincount(self.labels, ~shown) > 0
        rest = np.flatnonzero(shown & is_changed[self.labels])
        left, labels = np.unique(self.labels[rest], return_inverse=True)
        fresh = self.references[rest].joined(labels)
        similarities, quality, crowded = writers.similarities, writers.quality.copy(), writers.crowded.copy()
        similarities[is_changed] = -np.inf
        similarities[left], quality[left] = fresh.vectors @ question.vectors[0], fresh.quality

        columns = np.flatnonzero(is_changed[self._cohort])
        members = self._cohort[columns]
        stays = np.isin(members, left)
        renewed = np.full((self.count, len(columns)), -np.inf, np.float32)
        stand_ins = fresh.vectors[np.searchsorted(left, members[stays])]
        renewed[:, stays] = self.joined.vectors @ stand_ins.T
        renewed[np.ix_(left, stays)] = fresh.vectors @ stand_ins.T
        renewed[members, np.arange(len(columns))] = -np.inf
        is_affected = (np.maximum(renewed, self._rivals[:, columns]) >= self._least_rival[:, None]).any(axis=1)
        is_affected[left] = True
        rivals = self._rivals[is_affected]
        rivals[np.searchsorted(np.flatnonzero(is_affected), left)] = fresh.vectors @ self._cohort_vectors.T
        rivals[:, columns] = renewed[is_affected]
        crowded[is_affected] = crowding(rivals)
        return Writers(similarities, quality, crowded)


class Match:
    """The evidence that one page gives for some references, and for their writers.

    Args:
        similarities: The page's to each reference, whose `quality` and `labels` follow.
        typical: Which writers are a fair sample of all. By default, every one.
    """

    def __init__(
        self,
        question: Profiles,
        similarities: Vectors,
        quality: Floats,
        labels: Labels,
        writers: Writers,
        typical: NDArray[np.bool_] | None = None,
    ) -> None:
        self._labels, self._free_tries = labels, np.interp(quality[:, 1], np.log(_LETTERS), _FREE_TRIES)
        self._best = np.maximum(highest(similarities, labels, len(writers.crowded)), writers.similarities)
        sample = self._best if typical is None else np.where(typical, self._best, -np.inf)
        crowds = np.array([*_nearest_others(self._best), *_all_others(sample), writers.crowded])

        def rows(similarity: Vectors, quality: Floats, own: Labels | slice) -> Floats:
            return evidence(similarity, question.quality, quality, Crowd(*crowds[:, own]))

        self.singly = rows(similarities, quality, labels)
        self._together = rows(writers.similarities, writers.quality, slice(None))

    def scores(self, network: Network, sizes: NDArray[np.number], enrolled: int) -> Scores:
        """Weigh the evidence, given how many references each writer has, and how many writers there are."""
        both = weighed(network, max(enrolled, 1), np.vstack([self.singly, self._together]))
        references, together = both[: len(self.singly)], both[len(self.singly) :]
        luck = np.log(np.maximum(sizes[self._labels] / self._free_tries, 1))
        writers = np.maximum(highest(references - luck, self._labels, len(sizes)), together)
        return Scores(writers, references, self._best, self.singly[:, 0])


def highest(scores: NDArray[np.number], labels: Labels, count: int) -> Floats:
    """Return the highest score under each of `count` labels, or -inf where there is none."""
    best = np.full(count, -np.inf)
    np.maximum.at(best, labels, scores.astype(np.float64))
    return best


def _nearest_others(by_writer: Floats) -> Floats:
    """Measure, for each writer, how close the nearest other writer comes to the question, and the nearest few."""
    nearest = np.argpartition(-by_writer, min(RIVALS, len(by_writer) - 1))[: RIVALS + 1]
    rivals = np.where(np.eye(len(nearest) + 1, len(nearest), dtype=bool), -np.inf, by_writer[nearest])
    rows = np.full(len(by_writer), len(nearest))
    rows[nearest] = np.arange(len(nearest))
    return np.array([crowding(rivals.max(axis=1, keepdims=True)), crowding(rivals)])[:, rows]


def _all_others(by_writer: Floats) -> tuple[Floats, Floats]:
    """Measure, for each writer, the mean and the standard deviation of the others, where -inf is no writer."""
    present = np.isfinite(by_writer)
    values, others = np.where(present, by_writer, 0), present.sum() - present
    means = (values.sum() - values) / np.maximum(others, 1)
    squares = np.maximum(values @ values - values**2 - others * means**2, 0)
    return means, np.sqrt((squares + _USUAL_WEIGHT * USUAL_DEVIATION**2) / (others + _USUAL_WEIGHT))
