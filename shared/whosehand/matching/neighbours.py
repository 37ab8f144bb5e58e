"""The nearest rows to a row, re-ranked by what their own neighbours are like."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Labels, Vectors, spread

_WHOLE = 1200  # up to this many rows are re-ranked together; beyond it, each query's shortlist is
_SHORTLIST = 192
_SCORES_AT_ONCE = 2**24
_ROUNDS = (1, 3, 3)  # in each, two rows are linked if each is among this many nearest to the other
_CROWD = 10  # the neighbour at this place stands for those who are near by chance


class Neighbours:
    """A search among rows of length one."""

    def __init__(self, rows: Vectors) -> None:
        self._rows = rows

    def find(self, indices: Sequence[int], top: int, rerank: bool) -> tuple[Labels, Vectors]:
        """The other rows nearest to each of `indices`, best first, and their scores: both (len(indices), top)."""
        top = min(top, len(self._rows) - 1)
        found, scores = np.empty((len(indices), top), np.intp), np.empty((len(indices), top), np.float32)
        for place, (index, cosines) in enumerate(self._cosines(indices)):
            cosines[index] = -np.inf
            if rerank and len(cosines) > 2 * _CROWD:
                cosines = self._reranked(index, cosines)
            found[place] = _best(cosines, top)
            scores[place] = np.clip(cosines[found[place]], -1, 1)
        return found, scores

    def _cosines(self, indices: Sequence[int]) -> Iterator[tuple[int, Vectors]]:
        step = max(1, _SCORES_AT_ONCE // len(self._rows))
        for start in range(0, len(indices), step):
            block = list(indices[start : start + step])
            yield from zip(block, self._rows[block] @ self._rows.T, strict=True)

    def _reranked(self, index: int, cosines: Vectors) -> Vectors:
        """The nearest row stays first, so that the best match never changes, and what is not listed stays last."""
        nearest = cosines.argmax()
        if len(cosines) <= _WHOLE:
            scores = self._all_expanded[index].copy()
        else:
            listed = np.append(index, _best(cosines, _SHORTLIST))
            rows, scores = self._rows[listed], cosines.copy()
            expanded = expand(rows @ rows.T, self._chance)[0]
            scores[listed] = np.maximum(expanded, np.nextafter(cosines[listed[-1]], np.float32(2)))
        scores[index] = -np.inf
        scores[nearest] = np.nextafter(scores.max(), np.float32(2))
        return scores

    @cached_property
    def _all_expanded(self) -> Vectors:
        return expand(self._rows @ self._rows.T, self._chance)

    @cached_property
    def _chance(self) -> float:
        """The standard deviation of the cosine between unrelated rows, estimated by the median deviation."""
        rows = self._rows[spread(len(self._rows), 128)]
        cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
        return max(1.48 * float(np.median(np.abs(cosines - np.median(cosines)))), 1e-6)


def expand(cosines: Vectors, chance: float) -> Vectors:
    """All cosines between some rows, after each row has been averaged with its mutual nearest neighbours, in rounds.

    Only a row whose nearest neighbour stands several `chance`s clear of the crowd takes part, and the fewer such rows
    there are the less any of them moves. So pages that have no fellows are left as they are.
    """
    others = ~np.eye(len(cosines), dtype=bool)
    nearest = _largest(np.where(others, cosines, -np.inf), _CROWD + 1)
    clear = np.clip(((nearest[:, 0] - nearest[:, -1]) / chance - 2.5) / 2, 0, 1)
    trust = np.sqrt(np.outer(clear, clear)) * clear.mean()
    for count in _ROUNDS:
        rivals = np.where(others, cosines, -np.inf)
        rivals -= _largest(rivals, 3).mean(axis=1) / 4  # a row that is near to many is a poorer partner
        chosen = rivals >= _largest(rivals, count)[:, -1:]
        mix = np.where(others, (chosen & chosen.T) * trust * np.maximum(cosines, 0), 1)
        cosines = mix @ cosines @ mix.T
        lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
        cosines /= np.outer(lengths, lengths)
    return cosines


def _largest(scores: Vectors, count: int) -> Vectors:
    return np.sort(scores, axis=1)[:, : -count - 1 : -1]


def _best(scores: Vectors, count: int) -> NDArray[np.intp]:
    best = np.sort(np.argpartition(-scores, count)[:count])
    return best[np.argsort(-scores[best], kind="stable")]
