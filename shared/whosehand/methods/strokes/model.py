"""The fitted parts that ship with the method. `python -m whosehand.fitting.strokes` makes them."""

import hashlib
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Vectors
from whosehand.matching.whitening import unit
from whosehand.methods.strokes.pooling import Codebook, temper

FILE = Path(__file__).with_name("model.npz")


@dataclass(frozen=True)
class Model:
    codebook: Codebook
    mean: Vectors
    """The mean of tempered sums."""
    projection: Vectors
    """(length of a vector, length of a sum): the principal axes of tempered sums, whitened."""
    spreads: Vectors
    """How widely pages were spread along each of those axes before whitening."""
    ferns: NDArray[np.int8]
    background_vectors: Vectors
    background_textures: Vectors
    """The signatures of some pages, to make up the numbers of a small collection."""

    def vectors(self, sums: Vectors) -> Vectors:
        """Rows of `Codebook.pool` as rows of length one, whose dot products compare hands."""
        rows = temper(sums) - self.mean
        # For a few rows, a matrix product takes longer to rearrange the projection than to multiply by it.
        return unit(np.vecdot(self.projection[:, None], rows).T if len(rows) < 8 else rows @ self.projection.T)

    def save(self, path: Path) -> None:
        """The projection, which is most of the file, is kept in eight bits."""
        steps = np.abs(self.projection).max(axis=1, keepdims=True) / 127
        np.savez(
            path,
            **vars(self.codebook),
            mean=self.mean,
            projection=np.round(self.projection / steps).astype(np.int8),
            steps=steps,
            spreads=self.spreads,
            ferns=self.ferns,
            background_vectors=self.background_vectors.astype(np.float16),
            background_textures=self.background_textures.astype(np.float16),
        )

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path) as stored:
            return cls(
                Codebook(*(stored[field.name] for field in fields(Codebook))),
                stored["mean"],
                stored["projection"] * stored["steps"],
                stored["spreads"],
                stored["ferns"],
                stored["background_vectors"].astype(np.float32),
                stored["background_textures"].astype(np.float32),
            )


@cache
def shipped() -> Model:
    return Model.load(FILE)


@cache
def digest() -> str:
    """Tells one shipped model from another."""
    return hashlib.sha256(FILE.read_bytes()).hexdigest()[:12]
