"""The nearest rows to a row, re-ranked by what their own neighbours are like."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.profiles import Labels, Vectors, spread

_WHOLE = 1200  # up to this many rows are re-ranked together; beyond it, each query's shortlist is
SHORTLIST = 192
PROBES = 128
_SCORES_AT_ONCE = 2**24
_ROUNDS = (1, 3, 3)  # in each, two rows are linked if each is among this many nearest to the other
_SPOKEN_FOR = 0.5
CROWD = 10  # the neighbour at this place stands for those who are near by chance


class Closeness(NamedTuple):
    """How near the rows of a collection come to each other."""

    chance: float
    """The standard deviation of the cosine between unrelated rows."""
    fellowship: float
    """The share of rows whose nearest neighbour is clear of the crowd."""

    @classmethod
    def of(cls, probes: Vectors, nearest: Vectors) -> "Closeness":
        """Measure it on some rows, given the largest `CROWD + 1` cosines of each with others, in falling order."""
        chance = _chance(probes)
        return cls(chance, float(_clear(nearest, chance).mean()))


class Neighbours:
    """A search among rows of length one. If they are only a shortlist, `closeness` is that of the whole collection."""

    def __init__(self, rows: Vectors, closeness: Closeness | None = None) -> None:
        self._rows, self._is_whole = rows, closeness is None and len(rows) <= _WHOLE
        self._reranks = len(rows) > 2 * CROWD
        if self._reranks:
            self._chance, self._fellowship = closeness or self._closeness()

    def _closeness(self) -> Closeness:
        probes = spread(len(self._rows), PROBES)
        nearest = np.array([_largest(cosines, CROWD + 1) for _, cosines in self._cosines(probes)])
        return Closeness.of(self._rows[probes], nearest)

    def find(self, indices: Sequence[int], top: int, rerank: bool) -> tuple[Labels, Vectors]:
        """Find the other rows nearest to each of `indices`, best first, and their scores: both (len(indices), top)."""
        top = min(top, len(self._rows) - 1)
        found, scores = np.empty((len(indices), top), np.intp), np.empty((len(indices), top), np.float32)
        for place, (index, cosines) in enumerate(self._cosines(indices)):
            if rerank and self._reranks:
                cosines = self._reranked(index, cosines)
            found[place] = _best(cosines, top)
            scores[place] = np.clip(cosines[found[place]], -1, 1)
        return found, scores

    def _cosines(self, indices: Sequence[int] | Labels) -> Iterator[tuple[int, Vectors]]:
        """Yield each row's cosines with all rows, and -inf with itself."""
        step = max(1, _SCORES_AT_ONCE // len(self._rows))
        for start in range(0, len(indices), step):
            block = np.array(indices[start : start + step])
            cosines = self._rows[block] @ self._rows.T
            cosines[np.arange(len(block)), block] = -np.inf
            yield from zip(block, cosines, strict=True)

    def _reranked(self, index: int, cosines: Vectors) -> Vectors:
        """Re-rank one row's cosines.

        The nearest row stays first, so that the best match never changes, and what is not listed stays last.
        """
        nearest = cosines.argmax()
        if self._is_whole:
            scores = self._all_expanded[index].copy()
        else:
            listed = np.append(index, _best(cosines, min(SHORTLIST, len(cosines) - 1)))
            scores, expanded = cosines.copy(), self._expanded(self._rows[listed])[0]
            scores[listed] = np.maximum(expanded, np.nextafter(cosines[listed[-1]], np.float32(2)))
        scores[index] = -np.inf
        scores[nearest] = max(cosines[nearest], np.nextafter(scores.max(), np.float32(2)))
        return scores

    @cached_property
    def _all_expanded(self) -> Vectors:
        return self._expanded(self._rows)

    def _expanded(self, rows: Vectors) -> Vectors:
        """Return the scores between `rows`, after each has been averaged with its mutual nearest neighbours, in rounds.

        A row takes part as far as it seems to have a fellow, and all move less in a collection where few do.
        There, instead, a row that is close to some third row is marked down as a match: it is spoken for.
        """
        cosines, others = rows @ rows.T, ~np.eye(len(rows), dtype=bool)
        nearest = _largest(np.where(others, cosines, -np.inf), CROWD + 1)
        trust = np.outer(clear := _clear(nearest, self._chance), clear) * self._fellowship
        elsewhere = np.where(cosines >= nearest[:, 0], nearest[:, 1], nearest[:, 0]) - nearest[:, 1].mean()
        for count in _ROUNDS:
            rivals = np.where(others, cosines, -np.inf)
            rivals -= _largest(rivals, 3).mean(axis=1) / 4  # a row that is near to many is a poorer partner
            chosen = rivals >= _largest(rivals, count)[:, -1:]
            mix = np.where(others, (chosen & chosen.T) * trust * np.maximum(cosines, 0), 1)
            cosines = mix @ cosines @ mix.T
            lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
            cosines /= np.outer(lengths, lengths)
        return cosines - _SPOKEN_FOR * (1 - self._fellowship) * elsewhere


def _clear(nearest: Vectors, chance: float) -> Vectors:
    """Rate from 0 to 1 how far each row's nearest neighbour is clear of the crowd, from its largest cosines."""
    return np.clip(((nearest[:, 0] - nearest[:, CROWD]) / chance - 2.5) / 2, 0, 1)


def _chance(rows: Vectors) -> float:
    """Return the standard deviation of the cosine between unrelated rows, estimated by the median deviation."""
    cosines = (rows @ rows.T)[np.triu_indices(len(rows), 1)]
    return max(1.48 * float(np.median(np.abs(cosines - np.median(cosines)))), 1e-6)


def _largest(scores: Vectors, count: int) -> Vectors:
    return np.sort(scores)[..., : -count - 1 : -1].copy()


def _best(scores: Vectors, count: int) -> NDArray[np.intp]:
    best = np.sort(np.argpartition(-scores, count)[:count])
    return best[np.argsort(-scores[best], kind="stable")]
