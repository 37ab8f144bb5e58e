"""Look-alikes among unlabelled pages."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import islice

import numpy as np

from whosehand.matching.confidence import Floats
from whosehand.matching.neighbours import Neighbours
from whosehand.matching.profiles import Labels, Vectors, spread
from whosehand.matching.whitening import Whitening
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.model import shipped

SAMPLE = 1200
"""How many pages an `Embedding` is learnt from."""

_AXES = 1024
_BLOCK = 1024
_BACKGROUND = 8  # how many pages the shipped background counts for
_LEARNT_AT = 50  # pages at which the collection is trusted half
_ONE_HAND = 0.33  # vectors with a higher cosine are taken to be of one hand
_EVEN_AMOUNT = 300  # letters on a page at which their shapes count for as much as the texture of the line


@dataclass(frozen=True)
class Embedding:
    """Turns pages into rows that compare the shapes of their letters and the texture of their line.

    Both are whitened with the collection itself. The more writing its pages hold, the surer the shapes are, and the
    less is left to the texture, which a pen or a scanner can share between writers.
    """

    unwhitened: Vectors
    shapes: Whitening
    lines: Whitening
    share: float

    @classmethod
    def of(cls, sample: Sequence[Arrays]) -> "Embedding":
        """Learn it from up to `SAMPLE` pages of a collection."""
        model = shipped()
        vectors, textures = _stacked(sample, "vector"), _stacked(sample, "texture")

        # A hand with many pages counts as a few, or it would be whitened away like a script.
        weights = np.minimum(1, 4 / np.maximum((vectors @ vectors.T > _ONE_HAND).sum(axis=1), 1))
        # The shipped whitening gives way to the collection's own, as far as there are pages to learn that from.
        learnt = float(1 - _LEARNT_AT / (weights.sum() + _BACKGROUND + _LEARNT_AT))
        unwhitened = model.spreads**learnt
        shapes = _whitening(vectors * unwhitened, weights, model.background_vectors * unwhitened, 1.5)
        lines = _whitening(textures, weights, model.background_textures, 0.15)
        amount = float(np.median(_stacked(sample, "amount")))
        return cls(unwhitened, shapes, lines, amount / (amount + learnt**2 * _EVEN_AMOUNT))

    @property
    def width(self) -> int:
        return len(self.shapes.axes) + len(self.lines.axes)

    def __call__(self, signatures: Sequence[Arrays]) -> Vectors:
        """Give a row of length one for each page."""
        by_shape = self.shapes(_stacked(signatures, "vector") * self.unwhitened)
        by_line = self.lines(_stacked(signatures, "texture"))
        return np.hstack([self.share**0.5 * by_shape, (1 - self.share) ** 0.5 * by_line])

    def as_arrays(self) -> Arrays:
        parts = self.unwhitened, *astuple(self.shapes), *astuple(self.lines), np.array(self.share)
        return {str(place): part for place, part in enumerate(parts)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Embedding":
        unwhitened, *whitenings, share = arrays.values()
        return cls(unwhitened, Whitening(*whitenings[:2]), Whitening(*whitenings[2:]), float(share))


class Collection:
    """Pages made ready to be searched, all in memory."""

    def __init__(self, signatures: Sequence[Arrays]) -> None:
        embed = Embedding.of([signatures[int(index)] for index in spread(len(signatures), SAMPLE)])
        rows = np.empty((len(signatures), embed.width), np.float32)
        stream = iter(signatures)
        for start in range(0, len(rows), _BLOCK):
            rows[start : start + _BLOCK] = embed(list(islice(stream, _BLOCK)))
        self.embedded: Vectors = rows
        self._neighbours = Neighbours(rows)

    def neighbours(self, indices: Sequence[int], top: int, rerank: bool = True) -> tuple[Labels, Vectors]:
        """Find the other pages most like each page in `indices`, best first, and their scores from -1 to 1.

        Both arrays have the shape (len(indices), min(top, pages - 1)).
        """
        return self._neighbours.find(indices, top, rerank)


def _whitening(rows: Vectors, weights: Floats, background: Vectors, shrinkage: float) -> Whitening:
    padded = np.append(weights, [_BACKGROUND / len(background)] * len(background)).astype(np.float32)
    return Whitening.of(np.vstack([rows, background]), padded, shrinkage, _AXES)


def _stacked(signatures: Iterable[Arrays], name: str) -> Vectors:
    return np.array([signature[name] for signature in signatures], np.float32)
