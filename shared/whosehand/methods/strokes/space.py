"""The metric in which signatures are compared, adapted to a collection without its labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes import model

_SAMPLE = 1000
_BLOCK = 2048


class Space:
    """Centres signatures and damps the directions in which pages vary most: script, text, pen and scanner.

    Those are learnt from the collection (at most `_SAMPLE` pages of it) together with a shipped background, which
    decides alone while the collection is small.
    """

    def __init__(self, signatures: Sequence[Arrays]) -> None:
        chosen = np.linspace(0, len(signatures) - 1, min(len(signatures), _SAMPLE)).round().astype(int)
        pages = np.vstack([model.parts()["background"], *(signatures[index]["vector"] for index in chosen)])
        weights = np.ones(len(pages), np.float32)
        weights[: len(pages) - len(chosen)] = 0.2
        self._mean = weights @ pages / weights.sum()
        pages = (pages - self._mean) * np.sqrt(weights)[:, None]
        variances, mixes = np.linalg.eigh(pages @ pages.T)
        variances = np.maximum(variances, 0)
        self._directions = model.unit(mixes.T @ pages)
        shrinkage = variances.sum() / weights.sum()
        self._damping = 1 - np.sqrt(shrinkage / (variances + shrinkage))

    def embed(self, signatures: Sequence[Arrays]) -> NDArray[np.float32]:
        """One row of length one for each signature."""
        embedded = np.empty((len(signatures), len(self._mean)), np.float32)
        for start in range(0, len(signatures), _BLOCK):
            block = np.stack([signature["vector"] for signature in signatures[start : start + _BLOCK]])
            embedded[start : start + _BLOCK] = model.unit(self.whiten(block - self._mean))
        return embedded

    def whiten(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The linear, symmetric part of `embed`."""
        return vectors - (vectors @ self._directions.T * self._damping) @ self._directions

    def similarity(self, a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float32]:
        """The cosine, from -1 to 1, between each row of `a` and each row of `b`, both from `embed`."""
        return a @ b.T
