"""From many local descriptors to one vector: VLAD (Jégou and others), with soft assignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Vectors
from whosehand.matching.whitening import unit

_SHARPNESS = 25
_POWER = 0.4


@dataclass(frozen=True)
class Coded:
    """Descriptors in the terms of a codebook."""

    codes: Vectors
    """(scales, points, length), each of length one."""
    shares: Vectors
    """(scales, centres, points): how much of each point belongs to each centre."""

    def __getitem__(self, points: NDArray[Any] | slice) -> "Coded":
        if isinstance(points, slice):
            return Coded(self.codes[:, points], self.shares[..., points])
        chosen = np.flatnonzero(points) if points.dtype == np.bool_ else points
        return Coded(self.codes.take(chosen, axis=1), self.shares.take(chosen, axis=2))


@dataclass(frozen=True)
class Codebook:
    """The common local shapes of handwriting, at each scale."""

    axes: Vectors
    """The principal axes of descriptors, partly whitened, as columns. The scales lie one below another."""
    origin: Vectors
    """(scales, 1, length): the mean descriptor along those axes."""
    centres: Vectors
    """(scales, centres, length)"""
    means: Vectors
    """(scales, centres, length): the mean of what is assigned to each centre."""

    def code(self, descriptors: Sequence[Vectors]) -> Coded:
        """Encode the descriptors of each scale, which have a row for each point."""
        axes = np.split(self.axes, np.cumsum([rows.shape[1] for rows in descriptors[:-1]]))
        codes = unit(np.array([rows @ own for rows, own in zip(descriptors, axes, strict=True)]) - self.origin)
        shares = _SHARPNESS * self.centres @ codes.mT
        shares -= _SHARPNESS / 2 * np.square(self.centres).sum(axis=-1, keepdims=True)
        np.exp(shares, out=shares)  # no overflow: codes have length one
        shares /= shares.sum(axis=1, keepdims=True)
        return Coded(codes, shares)

    def pool(self, coded: Coded) -> Vectors:
        """Sum how the points differ from the mean at each centre, in one flat row.

        Sums of disjoint sets of points add.
        """
        return (coded.shares @ coded.codes - coded.shares.sum(axis=2, keepdims=True) * self.means).ravel()


def temper(sums: Vectors) -> Vectors:
    """Stop a shape that comes very often from drowning the others, and bring each row to length one."""
    return unit(np.copysign(np.abs(sums) ** _POWER, sums))
