"""Average-linkage grouping that stops by itself and never holds the scores of all pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Floats
from whosehand.matching.profiles import Labels, Vectors

_PARTNERS = 12
_BLOCK = 2048
_LEVELS = 24
_NO_BAR = -1e9  # finite, so that the bars of two groups can be averaged


def renumber(labels: NDArray[np.integer]) -> Labels:
    """Number the same groups from 0, in the order in which they first appear."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def agglomerate(
    vectors: Vectors, handicaps: NDArray[np.floating], sizes: NDArray[np.integer], bars: Floats | None = None
) -> Labels:
    """Join groups, the best pair first, for as long as the mean score between their members is above zero.

    Row i stands for `sizes[i]` members, and scores `vectors[i] @ vectors[j] - handicaps[i] - handicaps[j]` with row j.
    The mean score between two groups is then that of their mean rows. Two groups also stay apart if the product of
    their vectors is below the values of both in any column of `bars`. `vectors` is overwritten.
    """
    held = np.empty((len(sizes), 0)) if bars is None else np.maximum(bars, _NO_BAR)
    groups = _Groups(vectors, handicaps.astype(np.float32), sizes.copy(), held.astype(np.float32))
    unsettled = np.arange(len(vectors))
    while len(unsettled) > 1:
        pairs, scores, full = _promising_pairs(groups, unsettled)
        groups.join_along(pairs, scores)
        roots = np.unique(np.array([groups.root(row) for row in unsettled[full]], np.intp))
        if len(roots) == len(unsettled):
            break
        unsettled = roots
    return renumber(np.array([groups.root(row) for row in range(len(vectors))]))


class _Groups:
    """A union-find forest whose roots hold their group's mean row."""

    def __init__(self, vectors: Vectors, handicaps: Vectors, sizes: NDArray[np.integer], bars: Vectors) -> None:
        self.vectors, self.handicaps, self._sizes, self._bars = vectors, handicaps, sizes, bars
        self._parents = list(range(len(vectors)))

    def root(self, row: int) -> int:
        parents = self._parents
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    def join_along(self, pairs: Labels, scores: NDArray[np.floating]) -> None:
        """Join pairs, the best first, as a level falls in steps to zero.

        A pair whose last known score clears the level is scored afresh, and may join.
        """
        for level in np.linspace(scores.max(initial=0), 0, _LEVELS):
            due = np.flatnonzero(scores >= level)
            for index in due[np.argsort(-scores[due], kind="stable")]:
                a, b = self.root(int(pairs[index, 0])), self.root(int(pairs[index, 1]))
                if a == b:
                    scores[index] = -np.inf
                    continue
                product = self.vectors[a] @ self.vectors[b]
                scores[index] = product - self.handicaps[a] - self.handicaps[b]
                if scores[index] >= level and (product >= np.minimum(self._bars[a], self._bars[b])).all():
                    self._join(a, b)

    def _join(self, a: int, b: int) -> None:
        self._parents[b] = a
        self._sizes[a] += self._sizes[b]
        for values in (self.vectors, self.handicaps, self._bars):
            values[a] += (values[b] - values[a]) * float(self._sizes[b] / self._sizes[a])


def _promising_pairs(groups: _Groups, rows: Labels) -> tuple[Labels, Vectors, NDArray[np.bool_]]:
    """Find each row's best partners that score above zero, and which rows may have more than were kept."""
    partners = np.zeros((len(rows), _PARTNERS), np.intp)
    scores = np.zeros((len(rows), _PARTNERS), np.float32)
    for here, there, block in _blocks(groups, rows):
        open_rows = np.flatnonzero(block.max(axis=1) > scores[here].min(axis=1))
        kept = here[open_rows]
        both = np.hstack([scores[kept], block[open_rows]])
        best = np.argpartition(both, -_PARTNERS, axis=1)[:, -_PARTNERS:]
        old = np.take_along_axis(partners[kept], np.minimum(best, _PARTNERS - 1), axis=1)
        partners[kept] = np.where(best < _PARTNERS, old, there[0] + best - _PARTNERS)
        scores[kept] = np.take_along_axis(both, best, axis=1)
    found = scores > 0
    pairs = np.column_stack([rows[np.nonzero(found)[0]], rows[partners[found]]])
    return pairs, scores[found], np.asarray(scores.min(axis=1) > 0)


def _blocks(groups: _Groups, rows: Labels) -> Iterator[tuple[Labels, Labels, Vectors]]:
    """Yield squares of scores, with the places in `rows` that they cover.

    Each is computed once, and given both ways.
    """
    spans = np.array_split(np.arange(len(rows)), -(-len(rows) // _BLOCK))
    for count, here in enumerate(spans):
        vectors = groups.vectors[rows[here]]
        for there in spans[count:]:
            block = vectors @ groups.vectors[rows[there]].T
            block -= groups.handicaps[rows[here], None]
            block -= groups.handicaps[rows[there]]
            if there is here:
                np.fill_diagonal(block, -np.inf)
            else:
                yield there, here, block.T
            yield here, there, block
