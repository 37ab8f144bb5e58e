"""Scores passages by how like a sample their writing is."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.copies import copies_among
from whosehand.matching.profiles import Vectors
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.calibration import profiles


class Search:
    """A sample of one hand, given as the signatures of one or more pages. A score depends on no other passage."""

    def __init__(self, sample: Sequence[Arrays]) -> None:
        self._pages = profiles(sample)
        self.vector: Vectors = self._pages.joined(np.zeros(len(sample), np.intp)).vectors[0]

    def scores(self, passages: Sequence[Arrays]) -> Vectors:
        """Score each passage from -1 to 1."""
        return np.vecdot(profiles(passages).vectors, self.vector)

    def is_copy(self, passage: Arrays) -> bool:
        """Tell whether a passage is another scan of the sample's own ink."""
        return bool(len(copies_among(self._pages, profiles([passage]))))
