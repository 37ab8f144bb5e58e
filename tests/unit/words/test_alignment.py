from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.methods.words.alignment import MOVES, align


def pairs(one, other):
    one, other = one.split(), other.split()
    gains = np.full((len(one), 3, len(other), 3), -np.inf)
    for i, a, j, b in np.ndindex(gains.shape):
        if i + a < len(one) and j + b < len(other):
            same = "".join(one[i : i + a + 1]) == "".join(other[j : j + b + 1])
            gains[i, a, j, b] = 1 if same else -1
    return [(" ".join(one[i : i + a]), " ".join(other[j : j + b])) for i, a, j, b in align(gains, 0.1).pairs]


def test_a_split_and_a_merged_word_shift_nothing():
    assert pairs("one tw o three four five", "one two threefour five") == [
        ("one", "one"),
        ("tw o", "two"),
        ("three four", "threefour"),
        ("five", "five"),
    ]


def test_a_heading_and_a_missing_word_are_passed_over():
    assert pairs("page 7 one two four", "one two three four five") == [("one", "one"), ("two", "two"), ("four", "four")]


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(1, 6))
def test_the_alignment_is_the_best_there_is_and_its_pairs_keep_their_order(seed, rows, columns):
    gains, skip = np.random.default_rng(seed).normal(size=(rows, 3, columns, 3)), 0.3

    @cache
    def best(i, j):
        if not i or not j:
            return 0
        paired = [best(i - a, j - b) + gains[i - a, a - 1, j - b, b - 1] for a, b in MOVES if a <= i and b <= j]
        return max(*paired, best(i - 1, j) - skip, best(i, j - 1) - skip)

    found = align(gains, skip)
    ends = [best(rows, j) for j in range(columns + 1)] + [best(i, columns) for i in range(rows + 1)]
    assert found.gain == pytest.approx(max(ends))
    assert sum(gains[i, a - 1, j, b - 1] for i, a, j, b in found.pairs) >= found.gain - 1e-9
    for (i, a, j, b), (next_i, _, next_j, _) in zip(found.pairs, found.pairs[1:], strict=False):
        assert i + a <= next_i
        assert j + b <= next_j
