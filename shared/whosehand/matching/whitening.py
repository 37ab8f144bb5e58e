"""Damping the directions in which the pages of a collection vary most, without labels."""

from dataclasses import dataclass

import numpy as np

from whosehand.matching.profiles import Vectors


def unit(rows: Vectors) -> Vectors:
    """Bring each row to length one, in place. A row of zeros stays as it is."""
    rows *= 1 / np.sqrt(np.maximum(np.einsum("...i,...i->...", rows, rows), 1e-18))[..., None]
    return rows


def principal_axes(rows: Vectors, most: int) -> tuple[Vectors, Vectors]:
    """Return the sums of squares of `rows` along their first `most` principal axes, and those axes as rows."""
    few = len(rows) < rows.shape[1]
    squares, axes = np.linalg.eigh(rows @ rows.T if few else rows.T @ rows)
    kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0))[::-1][:most]
    return squares[kept], unit(axes.T[kept] @ rows) if few else axes.T[kept]


@dataclass(frozen=True)
class Whitening:
    """Centres rows and damps their widest axes: script, text and scanner, rather than the hand."""

    mean: Vectors
    axes: Vectors

    @classmethod
    def of(cls, rows: Vectors, weights: Vectors, shrinkage: float, most: int) -> "Whitening":
        """Learn a whitening with at most `most` axes.

        One that holds less than `shrinkage` rows' worth of variance is hardly damped.
        """
        mean = weights @ rows / weights.sum()
        squares, axes = principal_axes((rows - mean) * np.sqrt(weights)[:, None], most)
        return cls(mean, axes / np.sqrt(squares + shrinkage * squares.sum() / weights.sum())[:, None])

    def __call__(self, rows: Vectors) -> Vectors:
        """Whiten rows. The results have length one, with a column for each axis."""
        return unit((rows - self.mean) @ self.axes.T)
