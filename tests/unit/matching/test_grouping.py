import numpy as np
import pytest

from tests.unit.matching.made_up import NETWORK, pages
from whosehand.matching.grouping import bars, find_hands
from whosehand.matching.linkage import renumber
from whosehand.matching.profiles import Profiles
from whosehand.matching.runs import find_runs


def hands_in_runs(volume, network):
    return find_runs(volume, network).hands


COLLECTIONS = {
    "nothing": [],
    "one page": [0],
    "two pages by one hand": [0, 0],
    "two pages by two hands": [0, 1],
    "one hand": [0] * 150,
    "all different": list(range(100)),
    "one hand has most": [0] * 90 + [1, 2, 2, 3] + [0] * 30,
    "a hand returns": [0, 0, 0, 1, 1, 2, 0, 0, 1],
    "two take turns": [0, 1] * 10,
}


@pytest.mark.parametrize("find", [find_hands, hands_in_runs])
@pytest.mark.parametrize("options", [{}, {"drift": 0.15}, {"script": 0.3}], ids=str)
@pytest.mark.parametrize("name", COLLECTIONS)
def test_hands_are_found_whatever_the_collection(find, options, name):
    writers = COLLECTIONS[name]
    assert find(pages(writers, **options), NETWORK).tolist() == writers


def test_the_order_of_pages_does_not_change_the_groups():
    rng = np.random.default_rng(0)
    collection, order = pages(rng.integers(30, size=100), drift=0.25), rng.permutation(100)
    shuffled = find_hands(collection[order], NETWORK)
    assert shuffled.tolist() == renumber(find_hands(collection, NETWORK)[order]).tolist()


def test_a_poor_page_stays_in_its_run_though_it_would_not_join_a_group():
    volume = pages([0] * 9 + [1] * 9 + [2] * 9)
    hand = volume.vectors[[0, 1, 2, 3, 5, 6, 7, 8]].mean(axis=0)
    just_short = bars(volume[[4]], np.array([1]), NETWORK)[0][0] - 0.015
    volume.vectors[4] = hand * just_short / (hand @ hand)
    assert find_hands(volume, NETWORK).max() == 3
    assert hands_in_runs(volume, NETWORK).tolist() == [0] * 9 + [1] * 9 + [2] * 9


def test_two_close_but_steady_hands_in_one_volume_are_told_apart():
    writers = [0] * 6 + [1] * 6 + [0] * 3
    assert hands_in_runs(pages(writers, script=0.6), NETWORK).tolist() == writers


def test_a_single_leaf_by_a_stranger_is_a_run_of_its_own():
    writers = [0] * 30 + [1] + [0] * 30
    assert hands_in_runs(pages(writers, script=0.1), NETWORK).tolist() == writers


def test_pages_in_other_scripts_leave_the_groups_as_they_were():
    rng = np.random.default_rng(0)
    own, unrelated = pages(rng.integers(8, size=24), drift=0.45), pages(range(100, 300), seed=1, script=0)
    both = Profiles(np.vstack([own.vectors, unrelated.vectors]), np.vstack([own.quality, unrelated.quality]))
    assert find_hands(both, NETWORK)[:24].tolist() == find_hands(own, NETWORK).tolist()


def test_each_change_has_a_confidence_which_is_lower_between_close_hands():
    writers = [0] * 6 + [1] * 6
    apart, close = (find_runs(pages(writers, script=script), NETWORK).confidences for script in (0.1, 0.55))
    assert np.flatnonzero(np.isfinite(apart)).tolist() == np.flatnonzero(np.isfinite(close)).tolist() == [6]
    assert 0.5 < close[6] < apart[6] - 0.02
