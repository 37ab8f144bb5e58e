"""Look-alikes among unlabelled pages."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.space import Space


class Collection:
    """Pages made ready to be searched."""

    def __init__(self, signatures: Sequence[Arrays]) -> None:
        self.space = Space(signatures)
        self.embedded = self.space.embed(signatures)

    def neighbours(
        self, indices: Sequence[int], top: int, rerank: bool = True
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The other pages most like each page in `indices`, best first, and their scores.

        Both arrays have the shape (len(indices), min(top, pages - 1)).
        """
        top = min(top, len(self.embedded) - 1)
        found, scores = np.empty((len(indices), top), np.intp), np.empty((len(indices), top), np.float32)
        for row, index in enumerate(indices):
            alike = self.embedded @ self.embedded[index]
            alike[index] = -np.inf
            best = np.argpartition(-alike, top)[:top]
            found[row] = best[np.argsort(-alike[best], kind="stable")]
            scores[row] = alike[found[row]]
        return found, scores
