"""A page's local descriptors, with their places, and the signature of all or some of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes import gradients
from whosehand.methods.strokes.geometry import standardise
from whosehand.methods.strokes.model import shipped
from whosehand.methods.strokes.pooling import Coded

_LEAST_AMOUNT = 3
_SQUARE = 20  # pitches: the side of the squares of a chequerboard that parts a page into two halves


@dataclass(frozen=True)
class Descriptors:
    """What the method takes from the shapes of the letters on one page."""

    coded: Coded
    points: NDArray[np.float64]
    """x and y of each point, in pixels of the page."""
    pitch: float
    """Pixels from one stroke to the next: about half a letter's width."""
    amount: float
    """How much writing the page holds, roughly in letters, whatever the resolution."""

    def signature(self, subset: NDArray[Any] | slice = slice(None)) -> Arrays:
        """The signature, less its texture, of the page or of the points that `subset` picks (a mask or indices)."""
        model, chosen = shipped(), np.arange(len(self.points))[subset]
        places = self.points[chosen] - self.points[chosen].min(axis=0)
        black = (places // min(_SQUARE * self.pitch, 1 + places.max() / 2)).sum(axis=1) % 2 == 0
        one, other = (model.codebook.pool(self.coded[chosen[half]]) for half in (black, ~black))
        whole, one, other = model.vectors(np.stack([one + other, one, other]))
        return {
            "vector": whole.astype(np.float16),
            "agreement": np.array(one @ other, np.float32),
            "amount": np.array(self.amount * len(chosen) / len(self.points), np.float32),
        }


def describe_ink(ink: NDArray[np.bool_]) -> Descriptors:
    """Describe the handwriting in a mask (True is ink). Raises `TooLittleWriting`."""
    standard = standardise(ink.view(np.uint8)) if ink.any() else None
    if standard is None or standard.amount < _LEAST_AMOUNT:
        raise TooLittleWriting("The page holds no more than a letter or two.")
    points, descriptors = gradients.describe(standard.cover)
    on_page = points @ standard.to_page[:, :2].T + standard.to_page[:, 2]
    return Descriptors(shipped().codebook.code(descriptors), on_page, standard.pitch, standard.amount)
