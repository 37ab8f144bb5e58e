"""The Gaussian Bayes discriminant (section 3.2 of the paper), for many classes at once.

    g(x) = -½ log |Cov| - ½ (x - μ)ᵀ Cov⁻¹ (x - μ) + log P(C)

With Cov = Σ v·u·uᵀ + λI over a few orthonormal directions u, the middle term is

    -(|x - μ|² - Σ v / (v + λ) · (u · (x - μ))²) / 2λ

which takes one matrix product for the means and one for each direction. The d·log λ that all classes share is left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.patterns.classes import DIRECTION_UNIT
from whosehand.methods.protocol import Arrays

CLASS_ARRAYS = ("counts", "means", "variances", "directions")
"""The part of a signature that a reference needs."""

_DOCUMENTS_AT_ONCE = 16  # so that the products stay in the processor's cache


@dataclass(frozen=True)
class Discriminants:
    """The classes of some documents, side by side. Weights act on a pattern with a 1 appended."""

    linear: NDArray[np.float32]
    """(classes, d + 1)"""
    squared: NDArray[np.float32]
    """(directions, classes, d + 1)"""
    starts: NDArray[np.intp]
    """The first class of each document."""
    ridge: float

    @classmethod
    def of(cls, documents: Sequence[Arrays], ridge: float) -> Self:
        joined: Mapping[str, NDArray[np.float32]] = {
            name: np.concatenate([each[name] for each in documents], dtype=np.float32) for name in CLASS_ARRAYS
        }
        sizes = np.array([len(each["counts"]) for each in documents])
        starts = np.cumsum(sizes) - sizes
        counts, means, variances = joined["counts"], joined["means"] / 255, joined["variances"]
        priors = counts / np.repeat(np.add.reduceat(counts, starts), sizes)
        constants = (
            np.log(priors) - (np.log1p(variances / ridge).sum(axis=1) + np.square(means).sum(axis=1) / ridge) / 2
        )
        axes = (
            joined["directions"] * (np.sqrt(variances / (variances + ridge) / (2 * ridge)) / DIRECTION_UNIT)[..., None]
        )
        squared = np.concatenate([axes, -axes @ means[..., None]], axis=2).transpose(1, 0, 2)
        return cls(np.column_stack([means / ridge, constants]), np.ascontiguousarray(squared), starts, ridge)

    def by_class(self, patterns: NDArray[np.uint8]) -> NDArray[np.float32]:
        """g of every pattern in every class, of shape (patterns, classes)."""
        x = patterns / np.float32(255)
        extended = np.column_stack([x, np.ones(len(x), dtype=np.float32)])
        total = extended @ self.linear.T
        term = np.empty_like(total)
        for weights in self.squared:
            np.matmul(extended, weights.T, out=term)
            total += np.square(term, out=term)
        total -= np.square(x).sum(axis=1, keepdims=True) / (2 * self.ridge)
        return total

    def by_document(self, patterns: NDArray[np.uint8]) -> NDArray[np.float32]:
        """g of every pattern in each document's best class, of shape (patterns, documents)."""
        return np.maximum.reduceat(self.by_class(patterns), self.starts, axis=1)


class Documents:
    """Any number of documents, scored a block at a time."""

    def __init__(self, documents: Sequence[Arrays], ridge: float) -> None:
        self._blocks = [
            Discriminants.of(documents[start : start + _DOCUMENTS_AT_ONCE], ridge)
            for start in range(0, len(documents), _DOCUMENTS_AT_ONCE)
        ]

    def fits(self, patterns: NDArray[np.uint8]) -> NDArray[np.float64]:
        """g of every pattern in each document's best class, of shape (patterns, documents)."""
        return np.hstack([np.empty((len(patterns), 0)), *(block.by_document(patterns) for block in self._blocks)])
