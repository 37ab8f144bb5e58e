"""The fitted parts that ship with the method. `python -m whosehand.fitting.strokes` makes them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.matching.profiles import Vectors
from whosehand.matching.whitening import unit
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.gradients import IS_UPRIGHT
from whosehand.methods.strokes.pooling import Codebook, temper

FILE = Path(__file__).with_name("model.npz")

_SETTLED = 100  # letters, with which the upright scales have half of their weight
_NEAREST = 5  # hands of the background that make up a page's crowding


@dataclass(frozen=True)
class Model:
    codebook: Codebook
    mean: Vectors
    """The mean of tempered sums."""
    axes: NDArray[np.int8]
    steps: Vectors
    """The projection is `axes`, of shape (length of a vector, length of a sum), with each row times its step."""
    spreads: Vectors
    """By how much the projection damps each of its axes, which are orthogonal."""
    ferns: NDArray[np.int8]
    background_vectors: Vectors
    """One for each real hand that the model was fitted on."""
    background_textures: Vectors
    """Those of some pages, to make up the numbers of a small collection."""

    def vectors(self, sums: Vectors, amounts: ArrayLike) -> Vectors:
        """Project rows of `Codebook.pool` to rows of length one, whose dot products compare hands.

        The upright scales see whole letters, and so in a few words mostly see the text. They count for less, the
        smaller the amount of writing, which is given for each row or once for all.
        """
        letters = np.asarray(amounts, np.float32).reshape(-1, 1, 1)
        scales = (temper(sums) - self.mean).reshape(len(sums), len(IS_UPRIGHT), -1)
        scales[:, IS_UPRIGHT] *= np.sqrt(letters / (letters + _SETTLED))
        rows = scales.reshape(sums.shape)
        # For a few rows, a matrix product takes longer to rearrange the projection than to multiply by it.
        return unit(self.steps * (np.vecdot(self._axes[:, None], rows).T if len(rows) < 8 else rows @ self._axes.T))

    def signatures(self, halves: Vectors, amounts: Sequence[float]) -> list[Arrays]:
        """Make signatures without their textures, from `Descriptors.halves` stacked, and the amounts of writing."""
        sums = np.vstack([halves.sum(axis=1), halves[:, 0], halves[:, 1]])
        whole, one, other = np.split(self.vectors(sums, np.tile(amounts, 3)), 3)
        crowding = np.sort(self._by_script(whole) @ self._background.T)[:, -_NEAREST:].mean(axis=1)
        return [
            {
                "vector": whole[row].astype(np.float16),
                "agreement": np.array(one[row] @ other[row], np.float32),
                "amount": np.array(amount, np.float32),
                "crowding": np.array(crowding[row], np.float32),
            }
            for row, amount in enumerate(amounts)
        ]

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        halved = {name: array.astype(np.float16) for name, array in arrays.items() if name.startswith("background")}
        np.savez(path, **{f"codebook_{name}": array for name, array in vars(self.codebook).items()}, **arrays | halved)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path) as stored:
            codebook = Codebook(*(stored[f"codebook_{field.name}"] for field in fields(Codebook)))
            arrays = (stored[field.name] for field in fields(cls)[1:])
            return cls(codebook, *(each.astype(np.float32) if each.dtype == np.float16 else each for each in arrays))

    @cached_property
    def _axes(self) -> Vectors:
        return self.axes.astype(np.float32)

    @cached_property
    def _background(self) -> Vectors:
        return self._by_script(self.background_vectors)

    def _by_script(self, vectors: Vectors) -> Vectors:
        """Undo half of the damping of vectors, so that hands of one script come close again."""
        return unit(vectors * np.sqrt(self.spreads))


@cache
def shipped() -> Model:
    return Model.load(FILE)


@cache
def digest() -> str:
    """Return a digest that tells one shipped model from another."""
    return hashlib.sha256(FILE.read_bytes()).hexdigest()[:12]
