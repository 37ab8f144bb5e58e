"""A page's local descriptors, with their places, and the signature of all or some of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.matching.profiles import Vectors
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes import gradients
from whosehand.methods.strokes.geometry import standardise
from whosehand.methods.strokes.model import shipped
from whosehand.methods.strokes.pooling import Codebook, Coded

_LEAST_AMOUNT = 1.5
_MOST_PIXELS = 2_200_000  # of standardised writing: some 1,500 letters, past which a signature hardly improves
_POINTS, _POINTS_OF_A_WHOLE = 3500, 5000
_SQUARE = 20  # sizes: the side of the squares of a chequerboard that parts a page into two halves


@dataclass(frozen=True)
class Descriptors:
    """What the method takes from the shapes of the letters on one page."""

    codebook: Codebook
    coded: Coded
    points: NDArray[np.float64]
    """x and y of each point, in pixels of the upright page."""
    size: float
    """That of the writing, in pixels: about half a letter's width."""
    amount: float
    """How much writing the page holds, roughly in letters, whatever the resolution."""

    def halves(self, subset: NDArray[Any] | slice = slice(None)) -> Vectors:
        """Return the pooled sums of two interleaved halves of the page, or of the points that `subset` picks."""
        coded = self.coded[subset]
        places = self.points[subset] - self.points[subset].min(axis=0)
        black = (places // min(_SQUARE * self.size, 1 + places.max() / 2)).sum(axis=1) % 2 == 0
        half = self.codebook.pool(coded[black])
        return np.stack([half, self.codebook.pool(coded) - half])

    def signature(self, subset: NDArray[Any] | slice = slice(None)) -> Arrays:
        """Make the signature, less its texture, of the page or the points that `subset` (a mask or indices) picks."""
        amount = self.amount * len(self.points[subset]) / len(self.points)
        return shipped().signatures(self.halves(subset)[None], [amount])[0]


def describe_ink(
    ink: NDArray[np.bool_], codebook: Codebook | None = None, *, whole: bool = False, pared: bool = True
) -> Descriptors:
    """Describe the upright handwriting in a mask (True is ink), by default with the shipped codebook.

    Of a very full page only some bands of lines are described, unless the `whole` is asked for. Unless they are
    `pared`, heavy strokes stay heavy, and the thin ones of another pen among them are not lost.
    Raises `TooLittleWriting`.
    """
    standard = standardise(ink.view(np.uint8), np.inf if whole else _MOST_PIXELS, pared=pared) if ink.any() else None
    if standard is None or standard.amount < _LEAST_AMOUNT or not standard.cover.any():
        raise TooLittleWriting("The page holds no more than a letter or two.")
    points, descriptors = gradients.describe(standard.cover, _POINTS_OF_A_WHOLE if whole else _POINTS)
    codebook = codebook or shipped().codebook
    return Descriptors(codebook, codebook.code(descriptors), standard.on_page(points), standard.size, standard.amount)
