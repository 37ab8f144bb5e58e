import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.evaluation.measures import average_precision, calibration_error, share


def test_independent_pages_get_the_wilson_interval():
    assert share([1] * 81 + [0] * 182, np.arange(263)) == pytest.approx((0.308, 0.2553, 0.3662), abs=1e-3)


def test_no_mistakes_in_twenty_is_not_certainty():
    assert share([1] * 20, np.arange(20)) == pytest.approx((1, 0.839, 1), abs=1e-3)


def test_pages_that_fail_writer_by_writer_count_as_their_writers():
    assert share([1] * 80 + [0] * 20, np.arange(100) // 10) == pytest.approx(share([1] * 8 + [0] * 2, np.arange(10)))


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4)), min_size=1))
def test_an_interval_holds_its_value(pages):
    value, low, high = share(*zip(*pages, strict=True))
    assert 0 <= low <= value <= high <= 1


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([9, 8, 7, 1], (1 + 2 / 3) / 2), ([5, 5, 5, 5], (1 / 3 + 2 / 4) / 2), ([9, 8, -np.inf, 1], 1 / 2)],
)
def test_average_precision(scores, expected):
    relevant = np.array([True, False, True, False])
    assert average_precision(np.array(scores, dtype=float), relevant) == pytest.approx(expected)


def test_errors_in_different_bins_do_not_cancel():
    assert calibration_error(np.array([1.0, 1.0, 0.0, 0.0]), np.array([True, False, True, False])) == 0.5
