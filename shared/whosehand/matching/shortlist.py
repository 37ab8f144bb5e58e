"""Scores a page among more references than memory holds.

Only the writers who come near the page are scored, as `Candidates` would score them. A cohort stands for the rest.
"""

from collections.abc import Callable, Collection

import numpy as np

from whosehand.matching.candidates import COHORT, Candidates, Match, Scores, Writers, highest
from whosehand.matching.confidence import Floats
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, Profiles, Vectors, spread
from whosehand.matching.weighing import crowding

Fetch = Callable[[Labels], Profiles]
"""Gives the pages at some indices."""

_IN_COHORT = 8  # references of each writer
_JOINED = 64  # references; more of them hardly change their writer's one long page
_WRITERS_KEPT = 12_000  # of 8 kB each


class ByWriter:
    """The indices of each writer's references. Labels count from 0 without a gap."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.sizes = labels, np.bincount(labels)
        self.order, self._ends = np.argsort(labels, kind="stable"), np.cumsum(self.sizes)

    def of(self, writer: int, most: int | None = None) -> Labels:
        """Give all of one writer's, or up to `most` that are evenly spread."""
        own = self.order[self._ends[writer] - self.sizes[writer] : self._ends[writer]]
        return own if most is None or len(own) <= most else own[spread(len(own), most)]

    def sample(self, writers: Labels, most: int = _IN_COHORT) -> Labels:
        """Give up to `most` of each of some writers', writer by writer."""
        return np.concatenate([self.of(writer, most) for writer in writers.tolist()])


class ManyCandidates:
    """References that are fetched as they are needed.

    Args:
        cohort: `ByWriter.sample` of the writers `in_cohort`, who are in rising order and a fair sample of all.
    """

    def __init__(self, fetch: Fetch, by_writer: ByWriter, cohort: Candidates, in_cohort: Labels) -> None:
        self.fetch, self.by_writer, self.cohort, self.in_cohort = fetch, by_writer, cohort, in_cohort
        self.count = len(by_writer.sizes)
        self._wholes: dict[int, tuple[Profiles, float]] = {}

    @classmethod
    def among(cls, fetch: Fetch, by_writer: ByWriter) -> "ManyCandidates":
        """Take the cohort evenly from among all the writers."""
        in_cohort = spread(len(by_writer.sizes), COHORT)
        chosen = by_writer.sample(in_cohort)
        return cls(
            fetch, by_writer, Candidates(fetch(chosen), np.searchsorted(in_cohort, by_writer.labels[chosen])), in_cohort
        )

    def to_cohort(self, questions: Vectors) -> Floats:
        """Give the similarity of each page to each writer of the cohort. Many at once cost far less than each alone."""
        singly, joined = (questions @ each.vectors.T for each in (self.cohort.references, self.cohort.joined))
        return np.maximum([self.cohort.best_by_writer(row) for row in singly], joined)

    def whole(self, writer: int) -> tuple[Profiles, float]:
        """Give `join` of all a writer's references."""
        if writer not in self._wholes:
            if len(self._wholes) >= _WRITERS_KEPT:
                self._wholes.clear()
            self._wholes[writer] = self.join(writer, self.by_writer.of(writer, _JOINED))
        return self._wholes[writer]

    def join(self, writer: int, references: Labels) -> tuple[Profiles, float]:
        """Join some references of one writer into one long page, and measure how the cohort crowds round it."""
        joined = self.fetch(references).joined(np.zeros(len(references), np.intp))
        rivals = np.where(self.in_cohort == writer, -np.inf, self.cohort.joined.vectors @ joined.vectors[0])
        return joined, float(crowding(rivals))


class Shortlist:
    """One page, and the writers who come nearest to it.

    Args:
        near: Indices of references, in rising order, among which those writers' nearest are.
        most: How many writers to keep.
        to_cohort: The page's row of `ManyCandidates.to_cohort`, if that has been worked out.
    """

    def __init__(
        self, many: ManyCandidates, question: Profiles, near: Labels, most: int, to_cohort: Floats | None = None
    ) -> None:
        self._many, self._question, vector = many, question, question.vectors[0]
        pages = many.fetch(near)
        similarities = pages.vectors @ vector
        writers, labels = np.unique(many.by_writer.labels[near], return_inverse=True)
        best = np.argsort(-highest(similarities, labels, len(writers)), kind="stable")[:most]
        kept = np.isin(labels, best)
        self.references = near[kept]
        self.writers, self.labels = np.unique(writers[labels[kept]], return_inverse=True)
        self._similarities, self._quality = similarities[kept], pages.quality[kept]
        is_same = many.in_cohort[:, None] == self.writers
        self._unlisted, self._is_in_cohort = ~is_same.any(axis=1), is_same.any(axis=0)
        to_cohort = many.to_cohort(question.vectors)[0] if to_cohort is None else to_cohort
        self._cohort_similarities = to_cohort[self._unlisted]

    def score(self, network: Network, without: Collection[int] = ()) -> tuple[Scores, Floats]:
        """Score the page as if the references at the indices `without` were absent.

        Returns:
            The scores of `writers` and `references`, and the log likelihood ratios of the rest of the cohort.
        """
        many, listed, hidden = self._many, len(self.writers), np.fromiter(without, np.intp)
        changed = many.by_writer.labels[hidden]
        together, quality, crowded = np.full(listed, -np.inf), np.zeros((listed, 3)), np.zeros(listed)
        sizes = many.by_writer.sizes[self.writers]
        for place, writer in enumerate(self.writers.tolist()):
            lost = int(np.count_nonzero(changed == writer))
            sizes[place] -= lost
            if sizes[place]:
                joined, crowded[place] = self._joined_without(writer, hidden) if lost else many.whole(writer)
                together[place], quality[place] = joined.vectors[0] @ self._question.vectors[0], joined.quality[0]
        others = np.where(np.isin(many.in_cohort[self._unlisted], changed), -np.inf, self._cohort_similarities)
        writers = Writers(
            np.append(together, others),
            np.vstack([quality, many.cohort.joined.quality[self._unlisted]]),
            np.append(crowded, many.cohort.crowding[self._unlisted]),
        )
        similarities = np.where(np.isin(self.references, hidden), -np.inf, self._similarities)
        typical = np.append(self._is_in_cohort, np.ones(len(others), bool))
        match = Match(self._question, similarities, self._quality, self.labels, writers, typical)
        enrolled = many.count - int(np.count_nonzero(sizes == 0))
        found = match.scores(network, np.append(sizes, np.ones(len(others))), enrolled)
        own = Scores(found.writers[:listed], found.references, found.writer_similarities[:listed], found.similarities)
        return own, found.writers[listed:]

    def _joined_without(self, writer: int, hidden: Labels) -> tuple[Profiles, float]:
        own = self._many.by_writer.of(writer, _JOINED + len(hidden))
        return self._many.join(writer, own[~np.isin(own, hidden)])
