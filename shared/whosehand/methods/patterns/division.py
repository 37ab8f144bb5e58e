"""A page divided into windows, each with its class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.methods.patterns.clustering import FREQUENT, cluster, frequent, standardised
from whosehand.methods.patterns.components import spread
from whosehand.methods.protocol import Arrays, Box

MOST_WINDOWS = 4000
"""Clustering takes time in the square of the windows, so more than this are thinned evenly."""

FEWEST_CLASSES = 3


@dataclass(frozen=True)
class Division:
    """`patterns` (windows, d), their `boxes` (windows, 4) on the page, and `labels`: frequent classes, else -1."""

    patterns: NDArray[np.uint8]
    boxes: NDArray[np.int32]
    labels: NDArray[np.intp]

    @classmethod
    def of(cls, described: Sequence[Arrays], threshold: float) -> Self:
        """Cluster the windows of all batches, in order. Raises `TooLittleWriting`."""
        patterns, boxes = (np.concatenate([each[name] for each in described]) for name in ("patterns", "boxes"))
        kept = spread(len(patterns), MOST_WINDOWS)
        labels = frequent(cluster(patterns[kept], threshold))
        if labels.max(initial=-1) + 1 < FEWEST_CLASSES:
            raise TooLittleWriting(
                f"Fewer than {FEWEST_CLASSES} patterns come back {FREQUENT} times on this page. "
                "Send a page with more writing."
            )
        return cls(patterns[kept], boxes[kept], labels)

    def clipped(self, height: int, width: int) -> Self:
        """With the boxes cut off at the edges of the page."""
        corners = self.boxes[:, :2].clip(min=0)
        ends = np.minimum(self.boxes[:, :2] + self.boxes[:, 2:], (width, height))
        return replace(self, boxes=np.hstack([corners, ends - corners], dtype=np.int32))

    def box(self, window: int) -> Box:
        x, y, width, height = self.boxes[window].tolist()
        return x, y, width, height

    def apart(self) -> list[int]:
        """Windows of frequent classes, taken in order, that overlap none taken before."""
        taken = np.zeros((self.boxes[:, :2] + self.boxes[:, 2:]).max(axis=0)[::-1], dtype=np.bool_)
        windows = []
        for window in np.flatnonzero(self.labels >= 0).tolist():
            x, y, width, height = self.box(window)
            place = taken[y : y + height, x : x + width]
            if not place.any():
                place[:] = True
                windows.append(window)
        return windows

    def nearest(self, pattern: NDArray[np.uint8]) -> int:
        """The window, of those in a frequent class, that correlates best with a pattern."""
        correlations = standardised(self.patterns) @ standardised(pattern[None])[0]
        return int(np.where(self.labels >= 0, correlations, -np.inf).argmax())
