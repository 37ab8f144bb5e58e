"""The references' words, and a document's scores against them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference
from whosehand.methods.words.cuttings import SPARE
from whosehand.methods.words.pairing import Pairs, pair
from whosehand.methods.words.product import Table, log_probabilities, log_product
from whosehand.methods.words.samples import Samples
from whosehand.methods.words.verdict import Scale, weigh

_SOFTNESS = 4  # one stray sample, miscut or mislabelled, then hardly moves a writer's mean


@dataclass(frozen=True)
class Comparison:
    """How remote each of a question's words is: one column for each of `words` that some reference has."""

    words: list[str]
    nearest: Table
    """For each writer, their nearest sample."""
    typical: Table
    """For each writer, the power mean over their samples, which leans to the nearer."""
    documents: Table
    """For each known document, its nearest sample."""
    compared: NDArray[np.intp]
    """The references that had any of the words."""


class WordGallery:
    """Implements `protocol.Gallery`. A question is the signatures of one document's pages or word images."""

    def __init__(
        self, references: Sequence[Reference], sign: Callable[[Page], Arrays], first: int, scale: Scale
    ) -> None:
        self.writers = sorted({reference.writer for reference in references})
        self._sign, self._first, self._scale = sign, first, scale
        numbers = {writer: number for number, writer in enumerate(self.writers)}
        documents: dict[tuple[str, str], int] = {}
        self._document = np.array([documents.setdefault((r.writer, r.document), len(documents)) for r in references])
        self._writer_of_document = np.array([numbers[writer] for writer, _ in documents])
        self._known = Samples([reference.signature for reference in references], self._document, first + SPARE)

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        """A writer's score is the logarithm of the product of their words' probabilities.

        A reference has the same score for its document, among the known documents.
        """
        found = self.compare(question, without)
        writers = log_product(found.nearest, self._scale.sharpness)
        references = np.full(len(self._document), -np.inf)
        references[found.compared] = log_product(found.documents, self._scale.sharpness)[self._document[found.compared]]
        return Ranking(writers, references, *weigh(found.nearest, found.typical, int(writers.argmax()), self._scale))

    def word_probabilities(
        self, question: Sequence[Arrays], without: Collection[int] = ()
    ) -> list[tuple[str, dict[str, float]]]:
        """Each word that was compared, in order, with every writer's probability: the factors of the product."""
        found = self.compare(question, without)
        chances = np.exp(log_probabilities(found.nearest, self._scale.sharpness)).T.tolist()
        return [
            (word, dict(zip(self.writers, row, strict=True))) for word, row in zip(found.words, chances, strict=True)
        ]

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        """The words that the two pages share, each weighed by its probability for the reference's writer."""
        asked, pairs = self._pair([self._sign(question)], ())
        mine = np.flatnonzero(self._known.signature[pairs.samples] == index)
        if not len(mine):
            return []
        words, column = np.unique(pairs.words, return_inverse=True)
        writer = self._writer_of_document[self._document[index]]
        chances = np.exp(log_probabilities(self._tabulate(asked, pairs).nearest, self._scale.sharpness)[writer])
        nearest = {column[one]: pairs.samples[one] for one in mine[np.argsort(-pairs.remoteness[mine])]}
        likenesses = [
            Likeness(asked.box(words[at]), self._known.box(sample), float(chances[at]), asked.name(words[at]))
            for at, sample in nearest.items()
        ]
        return sorted(likenesses, key=lambda likeness: -likeness.weight)

    def compare(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Comparison:
        """The distances behind `rank`. Raises `PageFailed` if no reference has any of the question's words."""
        asked, pairs = self._pair(question, without)
        if not len(pairs.words):
            raise PageFailed(
                "The document has no word in common with any reference. Give the same words the same text, or use "
                "pages that open with the same passage; for any other text, use the method strokes."
            )
        return self._tabulate(asked, pairs)

    def _pair(self, question: Sequence[Arrays], without: Collection[int]) -> tuple[Samples, Pairs]:
        asked = Samples(question, np.zeros(len(question), np.intp), self._first + SPARE)
        allowed = np.ones(len(self._document), np.bool_)
        allowed[list(without)] = False
        return asked, pair(asked, self._known, allowed, self._first)

    def _tabulate(self, asked: Samples, pairs: Pairs) -> Comparison:
        words, column = np.unique(pairs.words, return_inverse=True)
        references = self._known.signature[pairs.samples]
        documents = np.full((len(self._writer_of_document), len(words)), np.inf)
        np.minimum.at(documents, (self._document[references], column), pairs.remoteness)

        shape = len(self.writers), len(words)
        nearest, sums, counts = np.full(shape, np.inf), np.zeros(shape), np.zeros(shape)
        cells = self._writer_of_document[self._document[references]], column
        np.minimum.at(nearest, cells, pairs.remoteness)
        np.add.at(sums, cells, np.exp(-_SOFTNESS * pairs.remoteness))
        np.add.at(counts, cells, 1)
        typical = -np.log(sums / counts.clip(min=1), out=np.full(shape, -np.inf), where=counts > 0) / _SOFTNESS
        return Comparison([asked.name(word) for word in words], nearest, typical, documents, np.unique(references))
