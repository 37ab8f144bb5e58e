"""Takes out what all of an archive's writers have in common, where that is much: a script that the model never saw."""

from dataclasses import dataclass

import numpy as np

from whosehand.matching.profiles import Labels, Profiles, Vectors
from whosehand.matching.whitening import unit

_COMMON = 0.08, 0.2  # the mean similarity of two writers from which it starts, and at which it is in full
_WRITERS = 4, 16  # the same for their number: the mean of a few is mostly their own hands
_FULL = 0.75
_LEAST_RELIABLE = 0.15


@dataclass(frozen=True)
class Centring:
    """Shortens vectors along one direction, by a share from 0 to 1."""

    direction: Vectors
    share: float

    @classmethod
    def of(cls, references: Profiles, labels: Labels) -> "Centring":
        """Learn it from references, whose labels count from 0 without a gap. Each writer counts once."""
        writers = references.joined(labels).vectors
        count, total = len(writers), writers.sum(axis=0)
        common = (total @ total - count) / max(count * (count - 1), 1)
        return cls(unit(total), float(np.interp(common, _COMMON, (0, _FULL)) * np.interp(count, _WRITERS, (0, 1))))

    def __call__(self, pages: Profiles) -> Profiles:
        """Centre pages. Each is then less reliable, since its halves agreed on what was taken out."""
        if not self.share:
            return pages
        along = pages.vectors @ self.direction
        lost = (1 - (1 - self.share) ** 2) * along**2
        reliability = np.maximum((pages.reliability - lost) / (1 - lost), _LEAST_RELIABLE)
        vectors = unit(pages.vectors - np.outer(self.share * along, self.direction))
        return Profiles(vectors, np.column_stack([reliability, pages.quality[:, 1:]]))
