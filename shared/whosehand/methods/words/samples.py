"""The words of several signatures in one table, and the distances between them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.methods.protocol import Arrays, Box
from whosehand.methods.words.cuttings import LONGEST_SPAN, name

_NEAREST = 0.02  # no copy of a word counts as nearer than this, so that one cannot outvote all the others

Passage = NDArray[np.intp]
"""A run of text, of shape (2, words, `LONGEST_SPAN`): read to the right and to the left, the row in `Samples` of
each span that starts at each word, or -1. Either half is a reading."""


class Samples:
    """One row for each word, and for each span of words, of the signatures in turn."""

    def __init__(self, signatures: Sequence[Arrays], documents: ArrayLike, passage_length: int) -> None:
        def column(key: str) -> NDArray[np.intp]:
            return np.concatenate([signature[key] for signature in signatures])

        self.signature = np.repeat(np.arange(len(signatures)), [len(signature["text"]) for signature in signatures])
        self._boxes, self.aspects = column("box"), column("aspect")
        self._vectors, self._places = column("vector"), column("place")
        self._texts: list[str] = [text for signature in signatures for text in signature["text"].tolist()]

        by_text, by_document, by_page = defaultdict(list), defaultdict(list), defaultdict(list)
        document = np.asarray(documents)[self.signature]
        for row, text in enumerate(self._texts):
            if text:
                by_text[text].append(row)
                by_document[document[row]].append(row)
            else:
                by_page[self.signature[row]].append(row)
        self.by_text = {text: np.array(rows) for text, rows in by_text.items()}
        self.marked = [_as_marked(rows[:passage_length]) for rows in by_document.values()]
        self.unmarked = [self._as_found(rows, passage_length) for rows in by_page.values()]

    def name(self, row: int) -> str:
        return name(self._texts[row], *self._places[row, :2].tolist())

    def box(self, row: int) -> Box:
        return tuple(self._boxes[row].tolist())

    def remoteness(self, row: int, other: "Samples", rows: ArrayLike) -> NDArray[np.float64]:
        """The logarithm of the Euclidean distance from one word to some of another table's.

        The unit is the distance that this word would have from its own columns shuffled. That leaves the order of
        its neighbours alone, and puts short and long words, and different scripts, on one scale.
        """
        word = self._vectors[row].astype(np.float32)
        unit = 2 * np.square(word - word.mean(axis=1, keepdims=True)).sum() + 1
        squares = np.square(other._vectors[np.asarray(rows)] - word).sum(axis=(1, 2), dtype=np.float64)
        return 0.5 * np.log(squares / unit + _NEAREST)

    def spellings(self, reading: NDArray[np.intp]) -> NDArray[np.float32]:
        """For each span of a reading in turn, a unit vector that tells its text more than its hand.

        It holds how the kinds of stroke change from column to column, apart from the mere amount of ink, less what
        the reading's spans of that length have in common.
        """
        vectors = self._vectors[reading].astype(np.float32)
        amount = _unit(vectors.mean(axis=3, keepdims=True))
        changes = np.diff(vectors)
        changes -= amount * (amount * changes).sum(axis=2, keepdims=True)
        changes = changes.reshape(*reading.shape, -1)
        real = (reading >= 0)[:, :, None]
        changes -= changes.sum(axis=0, where=real) / (real.sum(axis=0) + 2)
        return _unit(changes).reshape(reading.size, -1)

    def _as_found(self, rows: list[int], length: int) -> Passage:
        row_of = dict(zip(map(tuple, self._places[rows].tolist()), rows, strict=True))
        words = sorted((line, place) for line, place, span in row_of if span == 1)
        leftwards = sorted(words, key=lambda word: (word[0], -word[1]))
        spans = range(1, LONGEST_SPAN + 1)
        return np.array(
            [
                [[row_of.get((line, place, span), -1) for span in spans] for line, place in words[:length]],
                [
                    [row_of.get((line, place - span + 1, span), -1) for span in spans]
                    for line, place in leftwards[:length]
                ],
            ]
        )


def _as_marked(rows: list[int]) -> Passage:
    passage = np.full((2, len(rows), LONGEST_SPAN), -1)
    passage[:, :, 0] = rows
    return passage


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True).clip(min=1)
