import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from whosehand.methods.patterns.classes import covariance, representative, summarise
from whosehand.methods.patterns.clustering import cluster, frequent
from whosehand.methods.patterns.discriminant import Discriminants, Documents
from whosehand.methods.patterns.evidence import lead
from whosehand.methods.patterns.similarity import RIVALS, posteriors


def patterns(*rows):
    return np.array([[255 * (cell == "#") for cell in row] for row in rows], np.uint8)


def noise(seed, count, cells=6):
    return np.random.default_rng(seed).integers(0, 256, (count, cells), dtype=np.uint8)


def test_a_pattern_joins_a_class_from_the_threshold_on():
    pair = patterns("####....", "###.#...")  # they correlate by (3·3 - 1·1) / 16 = 0.5
    assert cluster(pair, 0.49).tolist() == [0, 0]
    assert cluster(pair, 0.51).tolist() == [0, 1]


def test_a_pattern_is_compared_with_the_mean_of_a_class_not_with_its_first_member():
    first, second, third = patterns("####....", "###.#...", "##..##..")  # third: 0 with first, 0.29 with the mean
    assert cluster(np.array([first, third]), 0.25).tolist() == [0, 1]
    assert cluster(np.array([first, second, third]), 0.25).tolist() == [0, 0, 0]


@given(st.integers(0, 1000))
def test_clustering_agrees_with_the_papers_description_followed_word_for_word(seed):
    windows, classes, expected = noise(seed, 25), [], []
    for window in windows:
        correlations = [np.corrcoef(window, np.mean(members, axis=0))[0, 1] for members in classes]
        if max(correlations, default=-1) >= 0.6:
            expected.append(np.argmax(correlations))
        else:
            expected.append(len(classes))
            classes.append([])
        classes[expected[-1]].append(window)
    assert cluster(windows, 0.6).tolist() == expected


def test_windows_of_one_shade_form_no_class():
    assert (frequent(cluster(patterns(*["####"] * 9), 0.7)) == -1).all()


def test_classes_of_five_are_kept_most_frequent_first():
    assert frequent(np.repeat([0, 1, 2], [5, 4, 6])).tolist() == [1] * 5 + [-1] * 4 + [0] * 6


def test_the_representative_is_the_member_between_the_others():
    assert representative(patterns("###.....", "..###...", ".###....")) == 2


def test_two_patterns_vary_only_along_their_difference():
    variances, directions = covariance(patterns("##..", "#.#."), 3)
    assert variances == pytest.approx([0.5, 0, 0])
    assert np.abs(directions[0]) == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])
    assert not directions[1:].any()


@given(st.integers(0, 1000))
def test_the_discriminant_is_the_log_of_the_gaussian_density_times_the_prior(seed):
    windows, labels, asked, ridge = noise(seed, 20), np.repeat([0, 1], [15, 5]), noise(seed + 1, 4), 0.1
    g = Discriminants.of([summarise(windows, labels, directions=6)], ridge).by_class(asked)
    for label, prior in enumerate([0.75, 0.25]):
        members = windows[labels == label] / 255
        gaussian = multivariate_normal(members.mean(axis=0), np.cov(members.T, bias=True) + ridge * np.eye(6))
        expected = gaussian.logpdf(asked / 255) + np.log(prior) + 3 * np.log(2 * np.pi * ridge)
        assert g[:, label] == pytest.approx(expected, abs=0.1)  # means and directions are stored in 8 bits


def test_documents_scored_together_score_as_they_do_alone():
    documents = [summarise(noise(seed, 20), np.arange(20) % (1 + seed % 4), 2) for seed in range(40)]
    asked = noise(99, 7)
    alone = [Discriminants.of([each], 0.1).by_class(asked).max(axis=1) for each in documents]
    assert Documents(documents, 0.1).fits(asked) == pytest.approx(np.transpose(alone), abs=1e-3)


def test_a_reference_is_weighed_against_as_many_rivals_whether_or_not_it_is_one_of_them():
    rivals = np.arange(RIVALS + 1)
    found = posteriors(np.log([[RIVALS, RIVALS]]), np.array([0, 99]), np.zeros((1, RIVALS + 1)), rivals)
    assert found[0] == pytest.approx([0.5, 0.5])


def test_a_writer_is_no_rival_of_their_own_other_page():
    found = posteriors(np.log([[3.0]]), np.array([0]), np.log([[1000.0, 1.0]]), np.array([0, 1]))
    assert found[0] == pytest.approx([0.75])


def test_posteriors_survive_discriminants_that_lie_far_apart():
    found = posteriors(np.array([[0, -5000.0]]), np.array([0, 1]), np.array([[-5000.0]]), np.array([2]))
    assert found[0, 0] == 1
    assert 0 <= found[0, 1] <= 0.5


def test_a_lead_is_over_the_three_nearest_rivals_and_typical_ones_stand_in_for_any_that_are_missing():
    assert lead(np.array([9.0, 0, 6, 5, 4, 0]), 1)[0] == 4
    assert lead(np.array([9.0, 7]), 1)[0] == 6
