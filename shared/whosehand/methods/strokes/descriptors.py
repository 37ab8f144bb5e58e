"""A page's local descriptors, with their places, and the signature of all or some of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes import model
from whosehand.methods.strokes.patches import cut


@dataclass(frozen=True)
class Descriptors:
    """What the method takes from the ink of one page."""

    values: NDArray[np.float32]
    """One row for each point."""
    points: NDArray[np.float32]
    """x and y of each point, in pixels of the page."""
    pitch: float
    """Pixels from one stroke to the next: about half a letter's width."""
    amount: float
    """How much writing the page holds, roughly in letters, whatever the resolution."""

    def signature(self, subset: NDArray[Any] | slice = slice(None)) -> Arrays:
        """The signature of the page or, cheaply, of the points that `subset` picks (a mask or indices)."""
        values, parts = self.values[subset], model.parts()
        blocks = (self.points[subset] // (16 * self.pitch)).sum(axis=1) % 2 == 0
        halves = [model.aggregate(values[half], parts) - parts["background"].mean(0) for half in (blocks, ~blocks)]
        return {
            "agreement": np.array(model.unit(halves[0]) @ model.unit(halves[1]), np.float32),
            "vector": model.aggregate(values, model.parts()).astype(np.float16),
            "amount": np.array(self.amount * len(values) / len(self.values), np.float32),
        }


def describe_ink(ink: NDArray[np.bool_]) -> Descriptors:
    """Describe the handwriting in a mask (True is ink). Raises `TooLittleWriting`."""
    patches = cut(ink)
    return Descriptors(model.encode(patches.pixels, model.parts()), patches.points, patches.pitch, patches.amount)
