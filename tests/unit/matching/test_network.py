import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.matching.made_up import NETWORK
from whosehand.fitting.network import Weighted, fit_network
from whosehand.matching.confidence import NAMING_THRESHOLD, posterior
from whosehand.matching.weighing import Crowd, evidence, weighed

similarities = st.floats(-0.2, 1)
qualities = st.tuples(st.floats(0.2, 1), st.floats(1, 7), st.floats(0, 0.5)).map(np.array)
crowds = st.builds(Crowd, similarities, similarities, similarities, st.floats(0.01, 0.2), similarities)
STEPS = np.linspace(-0.2, 1, 25)


@given(qualities, qualities, crowds, st.integers(1, 100_000))
def test_a_closer_match_never_counts_for_less(question, reference, crowd, writers):
    assert (np.diff(weighed(NETWORK, writers, evidence(STEPS, question, reference, crowd))) >= -1e-9).all()


@given(similarities, qualities, qualities, st.integers(2, 100_000))
def test_nearer_rivals_never_speak_for_a_writer(similarity, question, reference, writers):
    rows = evidence(similarity, question, reference, Crowd(STEPS, STEPS))
    assert (np.diff(weighed(NETWORK, writers, rows)) <= 1e-9).all()


def test_a_page_of_the_same_sitting_is_named_among_ten_thousand_writers():
    quality, crowd = np.array([0.62, 6.3, 0.2]), Crowd(0.22, 0.2, 0.03, 0.04, 0.15)
    own = weighed(NETWORK, 10_000, evidence([0.58], quality, quality, crowd))
    assert posterior(np.append(own, np.full(9_999, -10.0)), 1 / 3)[0] >= NAMING_THRESHOLD


def test_a_fit_finds_a_ratio_that_is_not_linear():
    def true(rows):
        return 2 * rows[..., 0] - 2 * np.abs(rows[..., 3])

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 1, 4))
    is_known = rng.random(len(rows)) < 1 / (1 + 2 * np.exp(-true(rows)[:, 0]))
    trials = [Weighted(row, np.ones(1), 0 if known else None, 2, 1) for row, known in zip(rows, is_known, strict=True)]
    asked = np.array([[1, 0, 0, -1.5], [1, 0, 0, 0.3], [1, 0, 0, 1.5], [0, 0, 0, 0.5]])
    assert fit_network(trials, rng).log_ratios(asked) == pytest.approx(true(asked), abs=0.5)
