import numpy as np
import pytest

from tests.unit.matching.made_up import NETWORK, pages
from whosehand.matching.profiles import Profiles
from whosehand.matching.weighing import crowding, evidence, log_ratio_alone, similarity_needed, weighed


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize("reliability", [0.3, 0.7])
def test_joined_pages_are_as_reliable_as_they_say(count, reliability):
    joined = pages([0] * 20 * count, reliability=reliability, drift=0).joined(np.arange(20 * count) // count)
    assert (joined.vectors[:10] @ joined.vectors[10:].T).mean() == pytest.approx(joined.reliability.mean(), abs=0.03)


def test_halves_that_disagree_still_give_a_finite_profile():
    assert np.isfinite(Profiles.of(np.eye(3, dtype=np.float32), [-1, 0, 1], [0, 5, 1e6], [0, 0, 0]).quality).all()


def test_crowding_is_the_mean_of_the_three_nearest_rivals_that_exist():
    rivals = np.array([[0.1, 0.9, 0.6, 0.3], [0.5, -np.inf, -np.inf, 0.3], [-np.inf] * 4])
    assert crowding(rivals) == pytest.approx([0.6, 0.4, 0])


def test_the_similarity_needed_gives_the_ratio_asked_for():
    quality = np.array([[0.9, 6, 0.2], [0.6, 5, 0.1]])
    needed = similarity_needed(NETWORK, 2.0, quality)
    assert weighed(NETWORK, 1, evidence(needed, quality, quality)) == pytest.approx([2, 2], abs=0.02)


@pytest.mark.parametrize("amount", [5, 100, 5000])
def test_two_pages_of_stains_are_no_evidence_for_one_writer(amount):
    pair = Profiles.of(np.array([[1, 0], [0.05, 0.9987]], np.float32), [0.1, 0.1], [amount] * 2, [0.3, 0.3])
    assert log_ratio_alone(NETWORK, pair) < 0
