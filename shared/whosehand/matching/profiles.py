"""Pages as vectors, with what is known of how far each can be trusted, and the evidence drawn from a pair of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.matching.confidence import Floats
from whosehand.matching.network import Network

Vectors = NDArray[np.float32]
Labels = NDArray[np.intp]

RIVALS = 3
"""How many of the nearest other writers make up a page's crowding."""

USUAL_DEVIATION = 0.04
"""The standard deviation of strangers' similarities."""

_AMPLE = 1000  # letters; the calibration has seen few longer pieces
_A_PAGE = 300  # letters
_CLEAN_PAGES = 7.4, 2.15  # the slope and offset of the logarithm of their letters, against their reliability
_MANY = 30  # writers; the calibration has seen few larger archives
_CROWDED = 0.35  # past this, the background holds the very hand or its twin, which says no more about the script
_LOG_AMOUNTS = [7, 10]  # the columns of `evidence`
_SHORT = 130  # letters; with a lone writer, the ratio for a shorter sample shrinks in step with its length
_CHANCE = 0.08  # a similarity that one pair of strangers in ten reaches
_STEEPEST = 35  # the log ratio that a unit of similarity is worth among many writers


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


def crowding(similarities: NDArray[np.floating]) -> Floats:
    """Average the nearest rivals' similarities along the last axis, where -inf is no rival; 0 if there is none."""
    nearest = np.sort(similarities, axis=-1)[..., -RIVALS:]
    present = np.isfinite(nearest)
    return np.where(present, nearest, 0).sum(axis=-1, dtype=np.float64) / np.maximum(present.sum(axis=-1), 1)


@dataclass(frozen=True)
class Crowd:
    """The similarities of the other writers to pairs of pages. By default there are no others."""

    nearest: ArrayLike = 0
    """The highest to the question."""
    round_question: ArrayLike = 0
    mean: ArrayLike = 0
    deviation: ArrayLike = USUAL_DEVIATION
    """The mean and the standard deviation are those of all the others, to the question."""
    round_reference: ArrayLike = 0


def evidence(similarity: ArrayLike, question: Floats, reference: Floats, crowd: Crowd | None = None) -> Floats:
    """Return the numbers that are weighed, of shape (..., 12), for pairs of pages and the quality of each."""
    crowded = vars(crowd or Crowd()).values()
    return np.stack(np.broadcast_arrays(similarity, *crowded, *question.T, *reference.T), axis=-1)


def among(writers: int, rows: Floats) -> Floats:
    """Add to rows of `evidence` how many writers are enrolled, and whether there is only one."""
    counts = np.log(min(writers, _MANY)), writers == 1
    return np.concatenate([rows, np.broadcast_to(counts, (*rows.shape[:-1], 2))], axis=-1)


def weighed(calibrations: Network, writers: int, rows: Floats) -> Floats:
    """Return the log likelihood ratio of each row of `evidence`, with so many `writers` enrolled.

    A calibration expects little of two poor pages, and might be satisfied with what chance gives. So the ratio is also
    held to what the similarity could be worth at best. And strangers who write the same few words of an unfamiliar
    script are closer than any that it was fitted on, which nothing shows if there is no rival.
    """
    log_ratios = np.minimum(calibrations.log_ratios(among(writers, rows)), _STEEPEST * (rows[..., 0] - _CHANCE))
    doubt = np.maximum(np.log(_SHORT) - rows[..., _LOG_AMOUNTS].mean(axis=-1), 0) * (writers == 1)
    return log_ratios - np.clip(log_ratios, 0, doubt)


def log_ratio_alone(calibrations: Network, pair: Profiles) -> float:
    """Return the log likelihood ratio for two pages, in either order, when there are no other writers."""
    rows = evidence(pair.vectors[0] @ pair.vectors[1], pair.quality, pair.quality[::-1])
    return float(weighed(calibrations, 1, rows).mean())


def similarity_needed(calibrations: Network, log_ratio: float, quality: Floats) -> Floats:
    """Give the similarity at which pairs of pages of one quality reach a log likelihood ratio, with no other writer."""
    needed = calibrations.reaching(log_ratio, among(1, evidence(0, quality, quality)))
    return np.maximum(needed, _CHANCE + log_ratio / _STEEPEST)


def spread(count: int, most: int) -> Labels:
    """Choose up to `most` indices, evenly spread below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
