"""Labelled pages, and how strongly a question speaks for each of their writers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibrations, Floats, interpolate
from whosehand.matching.profiles import RIVALS, Labels, Profiles, Vectors, crowding, discounted, evidence, spread

STRANGER_ODDS = 1 / 3
"""Where many writers are known, one page in four is expected to be by none of them."""

_COHORT = 256


@dataclass(frozen=True)
class Scores:
    """How one page matches; -inf where there is nothing to compare."""

    writers: Floats
    """The log likelihood ratio of each writer."""
    references: Floats
    """The log likelihood ratio of each reference."""
    cosines: Floats
    """The plain cosine with each reference."""


class Candidates:
    """References, and the writer of each as a label that counts from 0 without a gap.

    A match counts for less where other writers crowd round the question or round the reference, as those of one
    script or one school do. A reference's crowding is measured on at most `_COHORT` writers.
    """

    def __init__(self, references: Profiles, labels: Labels) -> None:
        self.references, self.labels = references, labels
        self.count = int(labels.max()) + 1
        self._cohort = spread(self.count, _COHORT)
        self._rivals = references.vectors @ references.pooled(labels).vectors[self._cohort].T
        self._rivals[labels[:, None] == self._cohort] = -np.inf
        self._crowding = crowding(self._rivals)
        self._bar = np.sort(self._rivals, axis=1)[:, -RIVALS:].min(axis=1)  # rivals below it do not count

    def evidence(self, question: Profiles) -> Floats:
        """Shape (references, 4), for one page."""
        return self._evidence(question, self.references.vectors @ question.vectors[0], np.ones(len(self.labels), bool))

    def score(self, calibrations: Calibrations, question: Profiles, without: Collection[int] = ()) -> Scores:
        """Score one page as if the references at the indices `without` were absent."""
        shown = np.ones(len(self.labels), bool)
        shown[list(without)] = False
        similarity = self.references.vectors @ question.vectors[0]
        writers = max(int(np.count_nonzero(np.bincount(self.labels, shown))), 1)
        ratios = interpolate(calibrations, writers).log_ratios(self._evidence(question, similarity, shown))
        ratios = discounted(ratios, (question.quality + self.references.quality) / 2, rivals=writers - 1)
        references = np.where(shown, ratios, -np.inf)
        cosines = np.where(shown, similarity * np.sqrt(question.reliability * self.references.reliability), -np.inf)
        return Scores(self.by_writer(references), references, cosines)

    def by_writer(self, log_ratios: Floats) -> Floats:
        """A writer's ratio is the mean of their references' ratios, so having many gives no advantage by itself."""
        sizes = np.bincount(self.labels, np.isfinite(log_ratios))
        with np.errstate(divide="ignore"):
            return np.log(np.bincount(self.labels, np.exp(log_ratios)) / np.maximum(sizes, 1))

    def _evidence(self, question: Profiles, similarity: Vectors, shown: NDArray[np.bool_]) -> Floats:
        sizes = np.bincount(self.labels, shown)
        by_writer = np.full(self.count, -np.inf)
        np.divide(np.bincount(self.labels, similarity * shown), sizes, out=by_writer, where=sizes > 0)
        crowded = _crowding_of_others(by_writer)[self.labels] + self._crowding_among(shown)
        return evidence(similarity, crowded / 2, (question.quality + self.references.quality) / 2)

    def _crowding_among(self, shown: NDArray[np.bool_]) -> Floats:
        """Each reference's crowding, with every writer's mean taken over their shown references alone."""
        if shown.all():
            return self._crowding
        columns = np.flatnonzero(np.isin(self._cohort, self.labels[~shown]))
        fresh = np.full((len(shown), len(columns)), -np.inf, np.float32)
        for place, writer in enumerate(self._cohort[columns]):
            own = self.labels == writer
            if (own & shown).any():
                mean = self.references.vectors[own & shown].mean(axis=0)
                fresh[~own, place] = (self.references.vectors @ mean)[~own]
        changed = np.maximum(fresh, self._rivals[:, columns]).max(axis=1, initial=-np.inf) >= self._bar
        rivals, crowded = self._rivals[changed], self._crowding.copy()
        rivals[:, columns] = fresh[changed]
        crowded[changed] = crowding(rivals)
        return crowded


def _crowding_of_others(by_writer: Floats) -> Floats:
    """For each writer, how the other writers crowd round the question."""
    nearest = np.argpartition(-by_writer, min(RIVALS, len(by_writer) - 1))[: RIVALS + 1]
    crowded = np.full(len(by_writer), crowding(by_writer[nearest]))
    crowded[nearest] = crowding(np.where(np.eye(len(nearest), dtype=bool), -np.inf, by_writer[nearest]))
    return crowded
