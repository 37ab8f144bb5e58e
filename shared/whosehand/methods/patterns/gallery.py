"""The reference base: SIM against every reference, and how far the best one can be trusted."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed
from whosehand.matching.confidence import judge
from whosehand.methods.patterns.classes import representatives, sampled_members
from whosehand.methods.patterns.components import spread
from whosehand.methods.patterns.discriminant import Discriminants, Documents
from whosehand.methods.patterns.division import Division
from whosehand.methods.patterns.evidence import cautious, evidence
from whosehand.methods.patterns.model import Model
from whosehand.methods.patterns.similarity import RIVALS, posteriors
from whosehand.methods.patterns.variants import Variant
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference

_MOST_LIKENESSES = 12


@dataclass(frozen=True)
class Weighing:
    """SIM for each writer and each reference, each writer's gap, and the evidence that the calibration reads."""

    writers: NDArray[np.float64]
    references: NDArray[np.float64]
    gaps: NDArray[np.float64]
    evidence: NDArray[np.float64]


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
        self._variant, self._model, self._divide = variant, model, divide

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        (signature,) = question
        weighing = self.weigh(signature, without)
        best = int(weighing.writers.argmax())
        misfit = float(weighing.gaps[best] / self._model.typical_gap)
        log_ratios = cautious(self._model.calibration.log_ratios(weighing.evidence), float(signature["amount"]), misfit)
        return Ranking(weighing.writers, weighing.references, *judge(log_ratios, best))

    def weigh(self, signature: Arrays, without: Collection[int] = ()) -> Weighing:
        """Everything that `rank` rests on, before calibration."""
        present = np.ones(len(self._writer_of), dtype=np.bool_)
        present[list(without)] = False
        if not present.any():
            raise PageFailed("There is no reference left to compare the page with. Enrol another page.")
        patterns = signature["members" if self._variant.members else "representatives"]
        fits = self._documents.fits(patterns)
        scores = np.where(present, self._terms(patterns, fits, present).mean(axis=0), -np.inf)
        order = np.argsort(-scores, kind="stable")
        best = order[np.unique(self._writer_of[order], return_index=True)[1]]
        own = Discriminants.of([signature], self._variant.ridge).by_document(patterns)
        gaps, model = (fits - own).mean(axis=0)[best], self._model
        rows = evidence(scores[best], gaps, float(signature["amount"]), model.typical_score, model.typical_gap)
        return Weighing(scores[best], scores, gaps, rows)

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
        # The root keeps a few patterns that one reference wins outright from outvoting many near misses.
        return np.cbrt(posteriors(fits, self._writer_of, rival_fits, rivals))
