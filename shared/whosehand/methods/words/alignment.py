"""Lining up two copies of a text whose words may be split, merged, added or left out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MOVES = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1))
"""How many words of the one copy may stand for how many of the other."""


@dataclass(frozen=True)
class Alignment:
    """`pairs` holds (start, span) in the one copy and (start, span) in the other, in order."""

    pairs: list[tuple[int, int, int, int]]
    gain: float


def align(gains: NDArray[np.float64], skip: float) -> Alignment:
    """The order-keeping pairing with the greatest total gain.

    `gains[i, a - 1, j, b - 1]` is the worth of pairing `a` words from `i` with `b` words from `j`, or -inf.
    Each word that is passed over costs `skip`, unless it lies before or after the whole of the other copy.
    """
    rows, _, columns, _ = gains.shape
    passing_row, passing_column = len(MOVES), len(MOVES) + 1
    best = np.zeros((rows + 1, columns + 1))
    move = np.zeros((rows + 1, columns + 1), np.intp)
    ramp = skip * np.arange(columns + 1)
    for row in range(1, rows + 1):
        ways = np.full((len(MOVES) + 1, columns + 1), -np.inf)
        for index, (a, b) in enumerate(MOVES):
            if a <= row and b <= columns:
                ways[index, b:] = best[row - a, :-b] + gains[row - a, a - 1, : columns + 1 - b, b - 1]
        ways[passing_row] = best[row - 1] - skip
        ways[passing_row, 0] = 0
        arrived = ways.max(axis=0) + ramp
        running = np.maximum.accumulate(arrived)
        move[row] = np.where(running > arrived, passing_column, ways.argmax(axis=0))
        best[row] = running - ramp

    row, column = max((rows, int(best[-1].argmax())), (int(best[:, -1].argmax()), columns), key=best.__getitem__)
    gain = float(best[row, column])
    steps = (*MOVES, (1, 0), (0, 1))
    pairs = []
    while row and column:
        a, b = steps[move[row, column]]
        row, column = row - a, column - b
        if a and b:
            pairs.append((row, a, column, b))
    return Alignment(pairs[::-1], gain)
