"""Horizontal runs of ink. A page has some fifty times fewer runs than pixels, so measuring them is cheap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BAND = 128  # Rows worked on at once, few enough to stay in the processor's cache.


@dataclass(frozen=True)
class Runs:
    """The row, first column and length of each run, in reading order."""

    y: NDArray[np.intp]
    x: NDArray[np.intp]
    length: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: NDArray[Any]) -> "Runs":
        return Runs(self.y[chosen], self.x[chosen], self.length[chosen])

    def pixels(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows and columns of all their pixels."""
        before = np.cumsum(self.length) - self.length
        return np.repeat(self.y, self.length), np.repeat(self.x - before, self.length) + np.arange(self.length.sum())

    def peaks(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The highest value of `image` along each run, from three samples."""
        flat, first = image.ravel(), self.y * image.shape[1] + self.x
        quarter, half = self.length >> 2, self.length >> 1
        return np.maximum(np.maximum(flat[first + quarter], flat[first + half]), flat[first + half + quarter])


def runs_of(mask: NDArray[Any]) -> Runs:
    """The runs of a 2-D mask, which is bool or holds only 0 and 1."""
    height, width = mask.shape
    found = [np.empty(0, np.intp)]
    for top in range(0, height, BAND):
        band = mask[top : top + BAND]
        changes = np.empty((len(band), width + 1), np.bool_)
        changes[:, 0], changes[:, -1] = band[:, 0], band[:, -1]
        np.not_equal(band[:, 1:], band[:, :-1], out=changes[:, 1:-1])
        found.append(np.flatnonzero(changes) + top * (width + 1))
    edges = np.concatenate(found)
    y = edges[::2] // (width + 1)
    return Runs(y, edges[::2] - y * (width + 1), edges[1::2] - edges[::2])


def connect(runs: Runs) -> NDArray[np.intp]:
    """Number the 8-connected pieces from 0, and give each run's. Twice as quick as labelling every pixel of a page."""
    stride = int((runs.x + runs.length).max(initial=0)) + 2
    start = runs.y * stride + runs.x
    end = start + runs.length
    # Each run touches the runs first, ..., last - 1 of the row above. It joins the first, and unites the others.
    first, last = np.searchsorted(end, start - stride), np.searchsorted(start, end - stride, "right")
    piece = _numbered(np.where(last > first, first, np.arange(len(runs))))
    forks = np.flatnonzero(last > first + 1)
    below, above = Runs(forks, first[forks] + 1, (last - first - 1)[forks]).pixels()
    one, other = piece[below], piece[above]
    merged = np.arange(piece.max(initial=-1) + 1)
    while (apart := one != other).any():
        one, other = one[apart], other[apart]
        parent = np.arange(merged.max() + 1)
        np.minimum.at(parent, np.maximum(one, other), np.minimum(one, other))
        renumbered = _numbered(parent)
        one, other, merged = renumbered[one], renumbered[other], renumbered[merged]
    return merged[piece]


def _numbered(parent: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each node of a forest, the number of its tree."""
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return (np.cumsum(parent == np.arange(len(parent))) - 1)[parent]


def weighted_median(values: NDArray[Any], weights: NDArray[Any]) -> int:
    """The median of small whole numbers that are not negative; 0 if there are none."""
    total = np.cumsum(np.bincount(values, weights, minlength=1))
    return int(np.searchsorted(total, total[-1] / 2))
