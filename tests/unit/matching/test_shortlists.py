"""The parts with which more pages are matched than memory holds, against the plain ways."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.matching.made_up import NETWORK, pages
from whosehand.matching import blocks, first_pass
from whosehand.matching.candidates import Candidates
from whosehand.matching.first_pass import SignIndex, bytes_of, differing_bits, largest_products, signs_of
from whosehand.matching.linkage import renumber
from whosehand.matching.shortlist import ByWriter, ManyCandidates, Shortlist


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(1, 12))
def test_the_largest_products_are_exact_and_only_of_the_wanted_rows(wanted, most):
    codes = bytes_of(pages(range(len(wanted))).vectors)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(first_pass, "_ROWS_AT_ONCE", 7)
        (rows,), (products,) = largest_products(codes, codes[:1], np.array(wanted), most)
    exact = (codes.astype(int) - 128) @ (codes[0].astype(int) - 128)
    assert sorted(products[rows >= 0]) == sorted(exact[wanted])[-most:]
    assert products[rows >= 0].tolist() == exact[rows[rows >= 0]].tolist()


def test_the_index_finds_most_fellows_in_a_third_of_the_pages_and_others_at_another_turn(monkeypatch):
    monkeypatch.setattr(first_pass, "_PER_CELL", 10)
    monkeypatch.setattr(first_pass, "_COMPARED", 200)
    signs = signs_of(pages(np.arange(600) // 2).vectors)
    (found, bits), (again, _) = (
        SignIndex(signs.__getitem__, np.arange(600), turn).nearest(signs, 2) for turn in (0, 2)
    )
    is_found, is_found_again = (each[:, 1] == np.arange(600) ^ 1 for each in (found, again))
    assert np.mean(is_found) > 2 / 3
    assert np.mean(is_found | is_found_again) > 0.9
    assert bits[0].tolist() == differing_bits(signs[found[0]], signs[0]).tolist()


def test_the_index_can_be_asked_about_fewer_pages_than_it_has_cells(monkeypatch):
    monkeypatch.setattr(first_pass, "_PER_CELL", 1)
    signs = np.random.default_rng(0).integers(256, size=(2000, 32), dtype=np.uint8)
    index = SignIndex(signs.__getitem__, np.arange(2000))
    assert [index.nearest(signs[[page]], 1)[0].item() for page in range(20)] == list(range(20))


@given(st.lists(st.integers(1, 6), min_size=1, max_size=12), st.integers(6, 15), st.randoms(use_true_random=True))
def test_blocks_hold_every_row_once_and_keep_together_what_is_near_and_fits(sizes, most, rng):
    hands = np.array(rng.sample(every := np.repeat(range(len(sizes)), sizes).tolist(), len(every)))
    partners = np.tile(np.arange(len(hands)), (len(hands), 1))
    cut = blocks.blocks_of(partners, np.where(hands[:, None] == hands, 0, 9), most)
    assert sorted(np.concatenate(cut)) == list(range(len(hands)))
    assert max(map(len, cut)) <= most
    assert sum(len(set(hands[block])) for block in cut) == len(sizes)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_averages_that_are_fetched_in_pieces_are_the_same(writers):
    labels, every = renumber(np.array(writers)), pages(writers)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(blocks, "_PAGES_AT_ONCE", 4)
        found = blocks.averages(every.__getitem__, ByWriter(labels), odd := np.arange(0, labels.max() + 1, 2))
    np.testing.assert_allclose(found.vectors, every.averaged(labels).vectors[odd], atol=1e-6)
    np.testing.assert_allclose(found.quality, every.averaged(labels).quality[odd])


@pytest.mark.parametrize("count", [30, 400])
@pytest.mark.parametrize("hidden", [[], [6], [6, 7]], ids=["none hidden", "one hidden", "the writer hidden"])
def test_a_shortlist_scores_its_writers_nearly_as_all_the_references_would(count, hidden):
    labels = np.arange(2 * count) // 2
    references, question = pages(labels, drift=0.4), pages([3], seed=1, drift=0.4)
    many = ManyCandidates.among(references.__getitem__, ByWriter(labels))
    listed = Shortlist(many, question, np.arange(len(labels)), 8)
    exact = Candidates(references, labels).score(NETWORK, question, hidden).writers
    assert exact.argmax() in listed.writers
    assert listed.score(NETWORK, hidden)[0].writers == pytest.approx(exact[listed.writers], rel=0.05, abs=0.3)
