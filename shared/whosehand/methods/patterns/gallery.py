"""The reference base: SIM against every reference, and how far the best one can be trusted."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed
from whosehand.matching.confidence import judge
from whosehand.methods.patterns.classes import representatives, sampled_members
from whosehand.methods.patterns.components import spread
from whosehand.methods.patterns.discriminant import Discriminants, Documents
from whosehand.methods.patterns.division import Division
from whosehand.methods.patterns.model import Model
from whosehand.methods.patterns.similarity import RIVALS, posteriors
from whosehand.methods.patterns.variants import Variant
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference

_MOST_LIKENESSES = 12
_LEAST_SIM = 1e-4


class PatternGallery:
    """Implements `Gallery`. `divide` finds a page's windows and their classes again, for `explain`."""

    def __init__(
        self, references: Sequence[Reference], variant: Variant, model: Model, divide: Callable[[Page], Division]
    ) -> None:
        self.writers = sorted({reference.writer for reference in references})
        numbers = {writer: number for number, writer in enumerate(self.writers)}
        self._writer_of = np.array([numbers[reference.writer] for reference in references])
        self._documents = Documents([reference.signature for reference in references], variant.ridge)
        self._background = Documents(model.background, variant.ridge)
        self._variant, self._calibration, self._divide = variant, model.calibration, divide

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        (signature,) = question
        scores, evidence = self.weigh(signature, without)
        best = self.best_references(scores)
        winner = int(scores[best].argmax())
        confidence, identified = judge(self._calibration.log_ratios(evidence[best]), winner)
        return Ranking(scores[best], scores, confidence, identified)

    def weigh(
        self, signature: Arrays, without: Collection[int] = ()
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """SIM against each reference, and the evidence (references, 3) that the calibration reads."""
        present = np.ones(len(self._writer_of), dtype=np.bool_)
        present[list(without)] = False
        if not present.any():
            raise PageFailed("There is no reference left to compare the page with. Enrol another page.")
        patterns = signature["members" if self._variant.members else "representatives"]
        fits = self._documents.fits(patterns)
        scores = self._terms(patterns, fits, present).mean(axis=0)
        own = Discriminants.of([signature], self._variant.ridge).by_document(patterns)
        evidence = np.column_stack(
            [
                np.log(scores + _LEAST_SIM) if self._variant.rivals else scores,
                (fits - own).mean(axis=0),
                np.full(len(scores), np.log(signature["counts"].sum())),
            ]
        )
        scores[~present] = evidence[~present] = -np.inf
        return scores, evidence

    def best_references(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        """The index of the best-scoring reference of each of `writers`."""
        order = np.argsort(-scores, kind="stable")
        return order[np.unique(self._writer_of[order], return_index=True)[1]]

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        here, there = self._divide(question), self._divide(reference)
        asked = sampled_members(here.labels) if self._variant.members else representatives(here.patterns, here.labels)
        patterns, classes = here.patterns[asked], here.labels[asked]
        everyone = np.ones(len(self._writer_of), dtype=np.bool_)
        terms = self._terms(patterns, self._documents.fits(patterns), everyone)[:, index]
        if not self._variant.rivals:
            terms = terms - terms.min()  # discriminants have no zero: count from the worst
        weights = np.bincount(classes, terms) / len(terms)
        likenesses = []
        for label in np.argsort(-weights, kind="stable")[: min(_MOST_LIKENESSES, np.count_nonzero(weights))]:
            window = asked[np.where(classes == label, terms, -np.inf).argmax()]
            counterpart = there.nearest(here.patterns[window])
            likenesses.append(Likeness(here.box(window), there.box(counterpart), float(weights[label]), str(label + 1)))
        return likenesses

    def _terms(
        self, patterns: NDArray[np.uint8], fits: NDArray[np.float64], present: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """What SIM averages over the patterns. Rivals are enrolled writers, made up from the background if few."""
        if not self._variant.rivals:
            return fits
        indices = np.flatnonzero(present)
        firsts = indices[np.unique(self._writer_of[indices], return_index=True)[1]]
        cohort = firsts[spread(len(firsts), RIVALS + 1)]
        rival_fits, rivals = fits[:, cohort], self._writer_of[cohort]
        if len(cohort) <= RIVALS:
            background = self._background.fits(patterns)
            rival_fits, rivals = np.hstack([rival_fits, background]), np.append(rivals, [-1] * background.shape[1])
        return posteriors(fits, self._writer_of, rival_fits, rivals)
