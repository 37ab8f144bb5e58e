"""Labelled pages, and how strongly a question speaks for each of their writers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibrations, Floats
from whosehand.matching.profiles import RIVALS, Crowd, Labels, Profiles, Vectors, crowding, evidence, spread, weighed

STRANGER_ODDS = 1 / 3
"""Where many writers are known, one page in four is expected to be by none of them."""

_COHORT = 256
_FREE_TRIES = 3  # a writer with more references than this pays for having so many chances of a lucky match
_USUAL_SPREAD = 0.04  # the standard deviation of strangers' similarities, which counts as six rivals' worth
_USUAL_WEIGHT = 6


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
class _Writers:
    """Each writer's references as one long page, and how the other writers crowd round it."""

    similarities: Vectors
    quality: Floats
    crowded: Floats


class Candidates:
    """References, and the writer of each as a label that counts from 0 without a gap.

    A writer is matched by their best reference, so a poor one costs them nothing, or by all their references together,
    so that short ones add up. A match counts for less where other writers crowd round the question or round the
    writer, as those of one script or one school do. A writer's crowding is measured on at most `_COHORT` others.
    """

    def __init__(self, references: Profiles, labels: Labels) -> None:
        self.references, self.labels = references, labels
        self.count = int(labels.max()) + 1
        self._alone = np.array_equal(labels, np.arange(self.count))  # then no second copy of the vectors is needed
        self._writers = references if self._alone else references.joined(labels)
        self._cohort = spread(self.count, _COHORT)
        self._rivals = self._writers.vectors @ self._writers.vectors[self._cohort].T
        self._rivals[self._cohort, np.arange(len(self._cohort))] = -np.inf
        self._crowding = crowding(self._rivals)

    def evidence(self, question: Profiles) -> Floats:
        """Return the evidence for each reference, of shape (references, 7), for one page."""
        return self._match(question, np.ones(len(self.labels), bool))[0]

    def score(self, calibrations: Calibrations, question: Profiles, without: Collection[int] = ()) -> Scores:
        """Score one page as if the references at the indices `without` were absent."""
        shown = np.ones(len(self.labels), bool)
        shown[list(without)] = False
        sizes = np.bincount(self.labels, shown)
        enrolled = max(int(np.count_nonzero(sizes)), 1)
        singly, together, best = self._match(question, shown)
        references = weighed(calibrations, enrolled, singly)
        luck = np.log(np.maximum(sizes / _FREE_TRIES, 1))
        writers = np.maximum(self.best_by_writer(references) - luck, weighed(calibrations, enrolled, together))
        return Scores(writers, references, best, singly[:, 0])

    def best_by_writer(self, scores: NDArray[np.floating]) -> Floats:
        """Return the highest of each writer's references' scores."""
        best = np.full(self.count, -np.inf)
        np.maximum.at(best, self.labels, scores.astype(np.float64))
        return best

    def _match(self, question: Profiles, shown: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
        """Return the evidence for each reference and for each writer's together, and each writer's best match."""
        similarities = self.references.vectors @ question.vectors[0]
        together = similarities.copy() if self._alone else self._writers.vectors @ question.vectors[0]
        writers = _Writers(together, self._writers.quality, self._crowding)
        if not shown.all():
            similarities[~shown] = -np.inf
            writers = self._hiding(writers, shown, question)
        best = np.maximum(self.best_by_writer(similarities), writers.similarities)
        crowded, sharpness = _crowding_of_others(best), _sharpness(best)

        def rows(similarity: Vectors, quality: Floats, own: Labels | slice) -> Floats:
            crowd = Crowd(crowded[own], writers.crowded[own], sharpness[own])
            return evidence(similarity, (question.quality + quality) / 2, crowd)

        singly = rows(similarities, self.references.quality, self.labels)
        return singly, rows(writers.similarities, writers.quality, slice(None)), best

    def _hiding(self, writers: _Writers, shown: NDArray[np.bool_], question: Profiles) -> _Writers:
        """Return the writers as they would be with their shown references alone."""
        changed = np.unique(self.labels[~shown])
        rest = np.flatnonzero(shown & np.isin(self.labels, changed))
        left, labels = np.unique(self.labels[rest], return_inverse=True)
        fresh = self.references[rest].joined(labels)
        similarities, quality, rivals = writers.similarities, writers.quality.copy(), self._rivals.copy()
        similarities[changed] = -np.inf
        similarities[left], quality[left] = fresh.vectors @ question.vectors[0], fresh.quality

        cohort, renewed = self._writers.vectors[self._cohort], np.isin(self._cohort, left)
        cohort[renewed] = fresh.vectors[np.searchsorted(left, self._cohort[renewed])]
        rivals[:, renewed] = self._writers.vectors @ cohort[renewed].T
        rivals[left] = fresh.vectors @ cohort.T
        rivals[:, np.isneginf(similarities[self._cohort])] = -np.inf
        rivals[self._cohort, np.arange(len(self._cohort))] = -np.inf
        return _Writers(similarities, quality, crowding(rivals))


def _crowding_of_others(by_writer: Floats) -> Floats:
    """Measure, for each writer, how close the nearest other writers come to the question."""
    nearest = np.argpartition(-by_writer, min(RIVALS, len(by_writer) - 1))[: RIVALS + 1]
    crowded = np.full(len(by_writer), crowding(by_writer[nearest]))
    crowded[nearest] = crowding(np.where(np.eye(len(nearest), dtype=bool), -np.inf, by_writer[nearest]))
    return crowded


def _sharpness(by_writer: Floats) -> Floats:
    """Measure what each writer's lead over the others is worth: more, the less they vary; 0 if there are none."""
    present = np.isfinite(by_writer)
    values, others = np.where(present, by_writer, 0), int(present.sum()) - 1
    if others < 1:
        return np.zeros(len(by_writer))
    squares = np.maximum(values @ values - values**2 - (values.sum() - values) ** 2 / others, 0)
    return _USUAL_SPREAD / np.sqrt((squares + _USUAL_WEIGHT * _USUAL_SPREAD**2) / (others + _USUAL_WEIGHT))
