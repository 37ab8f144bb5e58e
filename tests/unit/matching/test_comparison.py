import numpy as np
import pytest

from whosehand.matching.comparison import comparison


@pytest.mark.parametrize(
    ("ratio", "verdict", "words"),
    [
        (1e30, "same", "at least 1,000 times more likely if one person"),
        (123, "same", "about 120 times more likely if one person"),
        (9, "inconclusive", "does not clearly"),
        (1 / 9, "inconclusive", "does not clearly"),
        (1 / 42, "different", "about 42 times more likely if two people"),
        (1e-30, "different", "at least 1,000 times more likely if two people"),
    ],
)
def test_the_ratio_is_capped_and_put_into_words(ratio, verdict, words):
    row = comparison(np.log(ratio), writers=64)
    assert row.verdict == verdict
    assert row.likelihood_ratio == pytest.approx(np.clip(ratio, 0.001, 1000))
    assert words in row.statement
    assert "64 medieval to modern hands" in row.statement
