import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.strokes.pages import signature
from whosehand.matching.neighbours import Neighbours
from whosehand.matching.whitening import Whitening, unit
from whosehand.methods.strokes.collection import Collection


def families(count, size, noise, length=400):
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(count, length)), size, axis=0) + noise * rng.normal(size=(count * size, length))
    return unit(rows.astype(np.float32))


@given(st.integers(1, 60), st.integers(1, 70), st.booleans())
def test_every_other_row_is_listed_once_and_in_order(count, top, rerank):
    found, scores = Neighbours(families(count, 2, 1)).find(range(2 * count), top, rerank)
    assert found.shape == scores.shape == (2 * count, min(top, 2 * count - 1))
    assert all(len({index, *row}) == len(row) + 1 for index, row in enumerate(found))
    assert (np.diff(scores) <= 0).all()
    assert (np.abs(scores) <= 1).all()


@pytest.mark.parametrize("count", [100, 400], ids=["all together", "by shortlist"])
def test_reranking_finds_more_fellows_and_keeps_the_best_match(count):
    rng = np.random.default_rng(1)
    pairs = np.repeat(families(count, 2, 1.3), 2, axis=0)  # each writer has two scripts, and two pages in each
    search = Neighbours(unit(pairs + 0.07 * rng.normal(size=pairs.shape).astype(np.float32)))
    plain, reranked = (search.find(range(80), 3, rerank)[0] for rerank in (False, True))
    writers = np.arange(80)[:, None] // 4
    assert (reranked // 4 == writers).mean() > (plain // 4 == writers).mean() + 0.1
    np.testing.assert_array_equal(plain[:, 0], reranked[:, 0])


def test_reranking_does_not_draw_unrelated_rows_together():
    search = Neighbours(families(200, 1, 0))
    plain, reranked = (search.find(range(200), 3, rerank)[1] for rerank in (False, True))
    assert reranked.mean() < plain.mean() + 0.005


def test_a_long_list_continues_past_the_shortlist():
    found, scores = Neighbours(families(400, 4, 1)).find([5], 10**6, True)
    assert sorted(found[0]) == [index for index in range(1600) if index != 5]
    assert (np.diff(scores) <= 0).all()


def test_whitening_damps_what_half_of_the_rows_share():
    rows = families(30, 2, 0.7)
    rows[::2, 0] += 3
    whitened = Whitening.of(rows, np.ones(60, np.float32), 1, 100)(rows)
    np.testing.assert_array_equal(Neighbours(whitened).find(range(60), 1, False)[0][:, 0], np.arange(60) ^ 1)


@pytest.mark.parametrize("writers", [1, 2, 6, 14])
def test_a_page_is_most_like_its_writers_other_page(writers):
    collection = Collection([signature(writer, seed) for writer in range(writers) for seed in (0, 1)])
    found, _ = collection.neighbours(range(2 * writers), 1)
    assert (found[:, 0] == np.arange(2 * writers) ^ 1).mean() > 0.9


def test_a_duplicate_comes_first():
    signatures = [signature(writer, seed) for writer in range(14) for seed in (0, 1)]
    found, scores = Collection([*signatures, signatures[3]]).neighbours([3, 28], 2)
    assert found[:, 0].tolist() == [28, 3]
    assert scores[:, 0] == pytest.approx(1, abs=1e-3)


def test_one_page_has_no_look_alike():
    assert Collection([signature(0, 0)]).neighbours([0], 5)[0].shape == (1, 0)
