"""The connected pieces of ink on a page, measured all at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.ink.runs import Runs, connect, runs_of

Chosen = NDArray[np.bool_]
"""A flag for each blot."""


@dataclass(frozen=True)
class Blots:
    """Connected pieces of ink. `owner` gives the blot of each of `runs`; the other arrays have a value per blot."""

    runs: Runs
    owner: NDArray[np.intp]
    left: NDArray[np.intp]
    top: NDArray[np.intp]
    width: NDArray[np.intp]
    height: NDArray[np.intp]
    area: NDArray[np.float64]
    crossings: NDArray[np.intp]
    """How many runs it has."""

    def __len__(self) -> int:
        return len(self.area)

    def total(self, per_run: NDArray[Any]) -> NDArray[np.float64]:
        """Add up a value over the runs of each blot."""
        return np.bincount(self.owner, per_run, len(self)).astype(np.float64)

    def mostly(self, per_run: NDArray[Any], share: float = 0.5) -> Chosen:
        """The blots in which more than `share` of the runs are flagged."""
        return self.total(per_run) > share * self.crossings


def blots_of(ink: NDArray[np.uint8]) -> Blots:
    """The 8-connected pieces of a mask in which 1 is ink."""
    runs = runs_of(ink)
    owner = connect(runs)
    count = int(owner.max(initial=-1)) + 1
    left, top = np.full((2, count), max(ink.shape))
    right, bottom = np.zeros((2, count), np.intp)
    np.minimum.at(left, owner, runs.x)
    np.minimum.at(top, owner, runs.y)
    np.maximum.at(right, owner, runs.x + runs.length)
    np.maximum.at(bottom, owner, runs.y + 1)
    area = np.bincount(owner, runs.length, count).astype(np.float64)
    crossings = np.bincount(owner, minlength=count)
    return Blots(runs, owner, left, top, right - left, bottom - top, area, crossings)
