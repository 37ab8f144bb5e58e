"""Pages as vectors, with what is known of how far each can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.matching.confidence import Floats

Vectors = NDArray[np.float32]
Labels = NDArray[np.intp]

_AMPLE = 1000  # letters; the calibration has seen few longer pieces
_A_PAGE = 300  # letters
_CLEAN_PAGES = 7.4, 2.15  # the slope and offset of the logarithm of their letters, against their reliability
_CROWDED = 0.35  # past this, the background holds the very hand or its twin, which says no more about the script


@dataclass(frozen=True)
class Profiles:
    """One row for each page. The dot product of two vectors, their cosine, is the pages' *similarity*."""

    vectors: Vectors
    quality: Floats
    """Three columns. The *reliability*, from 0 to 1, is the similarity to expect between the page and as much other
    text from the same sitting. Then comes the logarithm of the amount of writing: a page that is more reliable than
    its length explains is in an unfamiliar script, in which strangers look alike. The last is how close the real
    hands of the shipped background come to the page, which shows how well its script is known."""

    @classmethod
    def of(cls, vectors: Vectors, agreement: ArrayLike, amount: ArrayLike, background: ArrayLike) -> "Profiles":
        """Make profiles from each page's unit vector, its halves' cosine, its letters and its background's crowding."""
        halves = np.clip(agreement, 0.1, 0.995).astype(np.float64)
        reliability = 2 * halves / (1 + halves)  # Spearman and Brown: from half of the text to all of it
        # Stains add to the count of letters, so a page counts for no more than a clean one that is as reliable.
        log_amount = np.minimum(np.log(np.clip(amount, 1, _AMPLE)), np.polyval(_CLEAN_PAGES, reliability))
        return cls(vectors, np.column_stack([reliability, log_amount, np.minimum(background, _CROWDED)]))

    @property
    def reliability(self) -> Floats:
        return self.quality[:, 0]

    def averaged(self, labels: Labels) -> "Profiles":
        """Average each group into one row, whose dot product with another is the mean similarity of their pages."""
        sizes = np.bincount(labels)
        quality = np.column_stack([np.bincount(labels, column) / sizes for column in self.quality.T])
        return Profiles(self._sums(labels, 1 / sizes[labels]), quality)

    def joined(self, labels: Labels) -> "Profiles":
        """Join each group into one row, as if its pages were one long page. A longer page counts for more."""
        amounts = np.exp(self.quality[:, 1])
        sums = self._sums(labels, np.sqrt(amounts))
        squares = np.maximum(np.einsum("ij,ij->i", sums, sums), 1e-9)
        sums /= np.sqrt(squares)[:, None]
        reliability = np.clip(1 - np.bincount(labels, amounts * (1 - self.reliability)) / squares, 0, 1)
        totals = np.bincount(labels, amounts)
        background = np.bincount(labels, amounts * self.quality[:, 2]) / totals
        # Lines add up to a page. Past that, having many pages would itself speak for a writer.
        letters = np.minimum(totals, np.maximum(np.bincount(labels, amounts**2) / totals, _A_PAGE))
        return Profiles(sums, np.column_stack([reliability, np.log(letters), background]))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | Labels | list[int]) -> "Profiles":
        return Profiles(self.vectors[rows], self.quality[rows])

    def _sums(self, labels: Labels, weights: Floats) -> Vectors:
        sums = np.zeros((labels.max(initial=-1) + 1, self.vectors.shape[1]), np.float32)
        for label, weight, vector in zip(labels.tolist(), weights.tolist(), self.vectors, strict=True):
            sums[label] += weight * vector
        return sums


def as_one(pages: Profiles) -> Profiles:
    """Join pages into one long page."""
    return pages if len(pages) == 1 else pages.joined(np.zeros(len(pages), np.intp))


def spread(count: int, most: int) -> Labels:
    """Choose up to `most` indices, evenly spread below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
