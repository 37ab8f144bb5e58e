import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.matching.confidence import Calibration, Trial, fit, judge, posterior


def gaussian_trials(rng, count, gap):
    """Wrong writers score N(0, 1) and the right one N(gap, 1): the true log ratio is gap * score - gap² / 2."""
    trials = []
    for index in range(count):
        scores = rng.normal(size=(rng.choice([1, 2, 5, 40]), 1))
        truth = None if index % 5 == 0 else 0
        scores[0] += 0 if truth is None else gap
        trials.append(Trial(scores, truth))
    return trials


def test_fitting_recovers_the_true_ratio_whatever_the_share_of_strangers():
    fitted = fit(gaussian_trials(np.random.default_rng(0), 8000, gap=3))
    assert fitted.weights[0] == pytest.approx(3, abs=0.2)
    assert fitted.bias == pytest.approx(-4.5, abs=0.3)


def test_a_prior_holds_against_few_trials_and_gives_way_to_many():
    prior, rng = Calibration((1.0,), -0.5), np.random.default_rng(1)
    few, many = (fit(gaussian_trials(rng, count, gap=3), prior, firmness=10) for count in (5, 5000))
    assert few.weights[0] < 1.5 < 2.5 < many.weights[0]


def test_trials_that_separate_perfectly_give_finite_weights():
    fitted = fit([Trial(np.array([[1.0, 7.0]]), 0), Trial(np.array([[-1.0, 7.0]]), None)])
    assert 0 < fitted.weights[0] < 10


def test_fitting_without_strangers_is_refused():
    with pytest.raises(ValueError, match="strangers"):
        fit([Trial(np.ones((2, 1)), 0)])


@given(st.lists(st.floats(-1e4, 1e4) | st.just(-np.inf), min_size=1, max_size=30))
def test_probabilities_never_add_up_to_more_than_one(log_ratios):
    chances = posterior(np.array(log_ratios))
    assert (chances >= 0).all()
    assert chances.sum() <= 1 + 1e-9


def test_the_same_evidence_counts_for_less_among_more_writers():
    confidences = [judge(np.array([5.0, *[-9.0] * others]))[0] for others in (0, 4, 999)]
    assert confidences == sorted(confidences, reverse=True)
    assert confidences[0] > 0.9 > 0.2 > confidences[-1]


def test_a_tie_is_never_named():
    assert judge(np.array([50.0, 50.0])) == (pytest.approx(0.5), False)


def test_a_writer_with_nothing_to_compare_is_not_counted():
    log_ratios = Calibration((2.0, 0.0), 1.0).log_ratios([[1, 1], [1, -np.inf], [np.nan, 0]])
    assert log_ratios.tolist() == [3, -np.inf, -np.inf]
    assert judge(log_ratios) == judge(log_ratios[:1])
