import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from tests.unit.matching.made_up import pages
from whosehand.matching import linkage as module
from whosehand.matching.linkage import agglomerate, renumber


def group(vectors, bar):
    return agglomerate(vectors.copy(), np.full(len(vectors), bar / 2), np.ones(len(vectors), int))


@given(st.lists(st.integers(0, 8), min_size=2, max_size=80))
def test_clear_groups_are_those_of_textbook_average_linkage(writers):
    vectors = pages(writers).vectors
    distances = 2 - (vectors @ vectors.T)[np.triu_indices(len(writers), 1)]
    assert group(vectors, 0.6).tolist() == renumber(fcluster(linkage(distances, "average"), 1.4, "distance")).tolist()


def test_a_page_between_two_groups_does_not_chain_them():
    vectors = np.array([[1, 0]] * 5 + [[0.75, 0.7]] + [[0, 1]] * 5, np.float32)
    assert group(vectors, 0.5).tolist() == [0] * 6 + [1] * 5


def test_tight_bundles_larger_than_the_list_of_partners_still_join():
    vectors = np.repeat(np.array([[1, 0], [0.8, 0.6], [-1, 0]], np.float32), 40, axis=0)
    assert group(vectors, 0.5).tolist() == [0] * 80 + [1] * 40


@pytest.mark.parametrize("block", [7, 50])
def test_the_size_of_a_block_changes_nothing(monkeypatch, block):
    vectors = pages(np.random.default_rng(0).integers(40, size=120), drift=0.4).vectors
    whole = group(vectors, 0.55)
    monkeypatch.setattr(module, "_BLOCK", block)
    assert group(vectors, 0.55).tolist() == whole.tolist()


def test_groups_stay_apart_only_if_both_hold_a_higher_bar():
    vectors, handicaps, sizes = np.array([[1, 0], [0.6, 0.8]], np.float32), np.full(2, 0.2), np.array([5, 5])
    both, one = (
        agglomerate(vectors.copy(), handicaps, sizes, bars).tolist()
        for bars in np.array([[[0.7], [0.8]], [[0.7], [0.5]]])
    )
    assert (both, one) == ([0, 1], [0, 0])


def test_a_row_weighs_as_many_as_it_stands_for():
    vectors = np.array([[1, 0], [0.9, 0.44], [0.3, 0.95]], np.float32)
    heavy_first, heavy_second = (
        agglomerate(vectors.copy(), np.full(3, 0.25), np.array(s)) for s in ([9, 1, 1], [1, 9, 1])
    )
    assert (heavy_first.tolist(), heavy_second.tolist()) == ([0, 0, 1], [0, 0, 0])
