import numpy as np
import pytest

from tests.unit.matching.made_up import CALIBRATIONS, pages
from whosehand.matching.profiles import Profiles, crowding, evidence, similarity_needed


@pytest.mark.parametrize("reliability", [0.5, 0.7, 0.95])
def test_similarity_does_not_depend_on_the_amount_of_writing(reliability):
    vectors = pages([0] * 40, reliability=reliability, drift=0.1).vectors
    assert (vectors[:20] @ vectors[20:].T).mean() == pytest.approx(0.9, abs=0.03)


def test_halves_that_disagree_still_give_a_finite_profile():
    assert np.isfinite(Profiles.of(np.eye(3, dtype=np.float32), [-1, 0, 1], [0, 5, 1e6]).vectors).all()


def test_crowding_is_the_mean_of_the_three_nearest_rivals_that_exist():
    rivals = np.array([[0.1, 0.9, 0.6, 0.3], [0.5, -np.inf, -np.inf, 0.3], [-np.inf] * 4])
    assert crowding(rivals) == pytest.approx([0.6, 0.4, 0])


def test_the_similarity_needed_gives_the_ratio_asked_for():
    crowded, quality = np.array([0.1, 0.5]), np.array([[0.9, 6], [0.6, 5]])
    needed = similarity_needed(CALIBRATIONS[5], 2.0, crowded, quality)
    assert CALIBRATIONS[5].log_ratios(evidence(needed, crowded, quality)) == pytest.approx([2, 2])
