import numpy as np
import pytest

from whosehand.methods.words.product import log_probabilities, log_product
from whosehand.methods.words.vectors import FEATURES
from whosehand.methods.words.verdict import shipped, weigh


def test_probabilities_go_inversely_as_a_power_of_distance_and_multiply():
    table = np.log([[1.0, 1.0], [2.0, 3.0]])
    assert np.exp(log_probabilities(table, 2)) == pytest.approx(np.array([[0.8, 0.9], [0.2, 0.1]]))
    assert np.exp(log_product(table, 2)) == pytest.approx([0.72, 0.02])


def test_a_thousand_words_do_not_underflow():
    scores = log_product(np.tile([[-1.0], [0.0], [1.0]], 1000), 15)
    assert np.isfinite(scores).all()
    assert scores[0] > scores[1] > scores[2]


def test_a_writer_with_no_word_is_out_of_the_running():
    assert log_product(np.array([[0.5, 0.5], [np.inf, np.inf]]), 15).tolist() == [0, -np.inf]


@pytest.mark.parametrize("lacking", [slice(0, 5), slice(5, 10)], ids=["the near words", "the remote words"])
def test_among_equal_writers_missing_words_neither_help_nor_harm(lacking):
    rng = np.random.default_rng(0)
    wins = 0
    for _ in range(400):
        table = rng.normal(0, 0.1, (4, 1)) + rng.normal(0, 0.15, (4, 10)) + np.linspace(-1, 1, 10)
        table[0, lacking] = np.inf
        wins += log_product(table, 15).argmax() == 0
    assert wins / 400 == pytest.approx(1 / 4, abs=0.06)


def confidence(table, scale):
    return weigh(table, table, 0, scale)


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("writers", [1, 2, 50])
def test_confidence_grows_with_nearness_and_with_words(features, writers):
    scale = shipped(features)
    usual = np.random.default_rng(0).normal(scale.usual, 2 * scale.spread, (writers, 10))
    usual[0] = scale.usual
    near = usual.copy()
    near[0] -= 7 * scale.spread
    assert confidence(usual, scale)[0] < 0.1
    assert confidence(near, scale)[1]
    assert confidence(near[:, :1], scale)[0] < confidence(near, scale)[0]


def test_past_the_reject_threshold_nobody_is_named_however_far_ahead():
    scale = shipped("fused")
    table = np.full((20, 10), scale.reject + 1)
    table[0] = scale.reject - 0.01
    assert confidence(table, scale)[1]
    table[0] = scale.reject + 0.01
    assert confidence(table, scale)[0] < 0.1


def test_two_writers_who_are_equally_near_share_the_confidence():
    scale = shipped("fused")
    table = np.full((20, 10), scale.usual)
    table[:2] -= 0.8
    assert confidence(table, scale) == (pytest.approx(0.5, abs=0.05), False)
