"""Dividing pages into their hands: synthetic ones, and a few real ones as a guard on accuracy."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.benchmarks.labelled import first_and_rest, pages_of, read
from tests.benchmarks.passages import CHANGES, LINE, boxes_of, glosses, lies_in, pasted_pages
from tests.benchmarks.pasted import overlap
from tests.pages import page
from whosehand.ink.patches import Patch
from whosehand.ink.phrases import find_phrases
from whosehand.matching.division import Layout, unlike_parts
from whosehand.methods.protocol import BOXES, Page
from whosehand.methods.strokes.method import Strokes
from whosehand.methods.strokes.passages import find_passages
from whosehand.methods.strokes.stored_passages import MOST_PASSAGES, as_arrays, signatures_of
from whosehand.pipeline.packing import pack
from whosehand.synthetic.pages import write_page


@cache
def lines(writer, seed, count, width=1100):
    return write_page(writer, seed, lines=count, width=width)


def side_by_side(*greys):
    height = max(map(len, greys))
    return np.hstack([np.pad(grey, ((0, height - len(grey)), (0, 0)), "edge") for grey in greys])


def ink_box(grey, x=0, y=0):
    return Patch(grey < 128, x, y).box()


@pytest.mark.parametrize("above", [0, 4, 9])
@pytest.mark.parametrize("count", [2, 4])
def test_a_second_hand_is_boxed_where_it_is(above, count):
    upper = [lines(2, 1, above)] if above else []
    lower = [lines(2, 2, 9 - above)] if above < 9 else []
    _, found = boxes_of(np.vstack([*upper, note := lines(4, 1, count), *lower]))
    assert overlap(found, ink_box(note, y=sum(map(len, upper)))) > 0.7


@pytest.mark.parametrize("turns", range(4))
def test_boxes_lie_as_in_the_scan(turns):
    text, note = lines(2, 1, 9), lines(4, 1, 2)
    only_note = np.vstack([np.full_like(text, 255), note])
    _, found = boxes_of(np.ascontiguousarray(np.rot90(np.vstack([text, note]), turns)))
    assert overlap(found, ink_box(np.rot90(only_note, turns))) > 0.7


def test_two_columns_are_one_passage_unless_the_hand_differs():
    left = lines(2, 1, 12, 700)
    assert len(boxes_of(side_by_side(left, lines(2, 2, 12, 700)))) == 1
    _, found = boxes_of(side_by_side(left, right := lines(4, 1, 8, 600)))
    assert overlap(found, ink_box(right, x=700)) > 0.7


@pytest.mark.parametrize(("writer", "passages"), [(2, 1), (4, 2)])
def test_a_note_that_runs_up_the_margin_is_judged_by_its_writing(writer, passages):
    assert len(boxes_of(side_by_side(np.rot90(lines(writer, 3, 2, 800)), lines(2, 1, 14)))) == passages


def test_the_writers_own_smaller_lines_and_a_scrap_are_no_second_hand():
    smaller = cv2.resize(lines(1, 2, 3), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    postscript = np.pad(smaller, ((0, 0), (0, 1100 - smaller.shape[1])), "edge")
    greys = page(3, 1), np.vstack([lines(1, 1, 9), postscript]), write_page(1, 2, text="my hand")
    assert [len(boxes_of(grey)) for grey in greys] == [1] * 3


def test_a_third_hand_is_a_third_passage():
    assert len(boxes_of(np.vstack([lines(3, 1, 3), lines(4, 6, 9), lines(5, 6, 3)]))) == 3


def test_a_page_on_which_no_hand_dominates_is_signed_whole():
    upper, lower = lines(4, 6, 7), lines(5, 6, 8)
    even = Page(np.vstack([upper, lower]))
    divided = signatures_of({}, find_passages(even))
    assert divided[0]["amount"] < 1.3 * divided[1]["amount"]
    assert len(Strokes().sign(even)[BOXES]) == 1


def test_all_that_is_stored_of_the_fullest_page_stays_within_its_limits():
    mixed = Page(np.vstack([lines(4, 6, 9), lines(5, 6, 5)]))
    signature, divided = Strokes().sign(mixed), find_passages(mixed)
    assert (len(signature[BOXES]), len(divided[BOXES])) == (2, 2)
    assert sum(array.nbytes for array in signature.values()) <= 16_000
    rng, main = np.random.default_rng(0), {name: divided[name] for name in ("agreement", "amount", "crowding")}
    many = [main | {"vector": (rng.normal(size=2048) / 45).astype(np.float16)} for _ in range(MOST_PASSAGES)]
    assert len(pack(signature)) + len(pack(as_arrays(many))) <= 32_000
    for before, after in zip(many, signatures_of({}, as_arrays(many)), strict=True):
        assert after["vector"] @ before["vector"] / np.linalg.norm(before["vector"].astype(float)) > 0.99


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 30), st.integers(0, 29), st.integers(0, 8))
def test_parts_never_overlap_and_unlike_lines_are_one(seed, count, first, unlike):
    rng, middles = np.random.default_rng(seed), 5.0 * np.arange(count)
    is_other = (first <= np.arange(count)) & (np.arange(count) < first + unlike)
    pieces = rng.normal(size=(count, 5, 384)) + is_other[:, None, None] * rng.normal(size=384)
    places = np.zeros(count), np.full(count, 70.0), middles, np.full(count, 35.0)
    layout = Layout(
        *places, pieces.reshape(-1, 384).astype(np.float32), np.full(5 * count, 7.0), np.arange(count).repeat(5)
    )
    parts = [part.phrases for part in unlike_parts(layout)]
    assert np.sum(parts, axis=0).max() <= 1
    if count >= 10 and is_other.sum() < count / 2:
        assert [part.tolist() for part in parts] == [is_other.tolist()] * bool(is_other.any())


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 300), st.integers(1, 300), st.floats(0.001, 1), st.floats(1, 60))
def test_any_ink_has_a_limited_number_of_phrases(seed, height, width, density, size):
    ink = np.random.default_rng(seed).random((height, width)) < density
    ink[0, 0] = True
    phrases = find_phrases(ink, size)
    numbers = np.unique(phrases.at(np.argwhere(ink)[:, ::-1]))
    assert 1 <= len(numbers) <= 400
    patch = phrases.ink_of(ink, numbers)
    assert not (patch.ink & ~ink[patch.window]).any()


@pytest.mark.parametrize(("name", "least"), [("iam", 10), ("archive", 8)])
def test_notes_pasted_into_real_pages_are_boxed(data, name, least):
    hosts = first_and_rest(pages_of(data / name))[1][::7][:12]
    pages = pasted_pages(hosts, hosts, relative=name == "archive")
    assert sum(any(overlap(box, true) > 0.5 for box in boxes_of(grey)[1:]) for grey, true, _ in pages) >= least


def test_real_pages_in_one_hand_are_not_split(data):
    pages = [*pages_of(data / "iam")[::20], *pages_of(data / "versos")[2::8]]
    assert sum(len(boxes_of(read(page.path))) > 1 for page in pages) <= 1


def test_real_changes_of_scribe_and_faint_glosses_are_found(data):
    for name, row in CHANGES.items():
        assert abs(max(y for _, y, _, _ in boxes_of(read(data / "volume/scans" / name))[:2]) - row) < LINE
    found = boxes_of(read(data / "volume/scans/f06r.jpg"))[1:]
    true = [box for name, kind, box in glosses() if (name, kind) == ("f06r.jpg", "in the margin")]
    assert sum(any(lies_in(box, gloss) > 0.5 for box in found) for gloss in true) >= 3
