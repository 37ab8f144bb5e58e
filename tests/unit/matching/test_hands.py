import numpy as np
import pytest

from tests.unit.matching.made_up import CALIBRATIONS, pages
from whosehand.matching.hands import find_hands
from whosehand.matching.linkage import renumber
from whosehand.matching.runs import find_runs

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


@pytest.mark.parametrize("find", [find_hands, find_runs])
@pytest.mark.parametrize("options", [{}, {"drift": 0.15}, {"script": 0.3}], ids=str)
@pytest.mark.parametrize("name", COLLECTIONS)
def test_hands_are_found_whatever_the_collection(find, options, name):
    writers = COLLECTIONS[name]
    assert find(pages(writers, **options), CALIBRATIONS).tolist() == writers


def test_the_order_of_pages_does_not_change_the_groups():
    rng = np.random.default_rng(0)
    collection, order = pages(rng.integers(30, size=100), drift=0.25), rng.permutation(100)
    shuffled = find_hands(collection[order], CALIBRATIONS)
    assert shuffled.tolist() == renumber(find_hands(collection, CALIBRATIONS)[order]).tolist()


def test_a_poor_page_stays_in_its_run_though_it_would_not_join_a_group():
    volume = pages([0] * 9 + [1] * 9 + [2] * 9)
    volume.vectors[4] = pages([0], seed=1, drift=0.75, script=0.0).vectors[0]
    assert find_hands(volume, CALIBRATIONS).max() == 3
    assert find_runs(volume, CALIBRATIONS).tolist() == [0] * 9 + [1] * 9 + [2] * 9


def test_two_close_but_steady_hands_in_one_volume_are_told_apart():
    writers = [0] * 6 + [1] * 6 + [0] * 3
    assert find_runs(pages(writers, script=0.6), CALIBRATIONS).tolist() == writers


def test_a_single_leaf_by_a_stranger_is_a_run_of_its_own():
    writers = [0] * 30 + [1] + [0] * 30
    assert find_runs(pages(writers, script=0.1), CALIBRATIONS).tolist() == writers
