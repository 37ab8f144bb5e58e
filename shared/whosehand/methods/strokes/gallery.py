"""References made ready for scoring by `strokes`."""

from collections.abc import Collection, Sequence

import numpy as np

from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference
from whosehand.methods.strokes.evidence import explain
from whosehand.methods.strokes.space import Space

_THRESHOLD = 0.25


class StrokesGallery:
    """Scores a page against each reference; a writer's score is that of their best reference."""

    def __init__(self, references: Sequence[Reference]) -> None:
        self.writers = sorted({reference.writer for reference in references})
        places = {writer: place for place, writer in enumerate(self.writers)}
        self._labels = np.array([places[reference.writer] for reference in references])
        signatures = [reference.signature for reference in references]
        self._space = Space(signatures)
        self._embedded = self._space.embed(signatures)

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        scores = self._space.similarity(self._space.embed(question), self._embedded)[0].astype(np.float64)
        scores[list(without)] = -np.inf
        writers = np.full(len(self.writers), -np.inf)
        np.maximum.at(writers, self._labels, scores)
        confidence = float(0.5 + 0.5 * np.tanh(10 * (writers.max() - _THRESHOLD)))
        return Ranking(writers, scores, confidence, confidence >= 0.5)

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        return explain(self._space, question, reference)
