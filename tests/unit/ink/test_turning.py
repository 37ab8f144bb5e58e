import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand import Options
from whosehand.ink.handwriting import find_handwriting
from whosehand.ink.turning import Turn
from whosehand.methods.protocol import TURNED, Page
from whosehand.methods.registry import METHODS, method_for
from whosehand.synthetic.pages import write_words

WRITTEN = write_words(1, 0, lines=6)


def lying(image, quarters):
    """An upright image as it lies in a scan that needs so many quarter turns clockwise."""
    return np.ascontiguousarray(np.rot90(image, quarters))


def mask(shape, box):
    x, y, width, height = box
    image = np.zeros(shape, np.bool_)
    image[y : y + height, x : x + width] = True
    return image


@given(st.integers(0, 3), st.tuples(*[st.integers(0, 9)] * 4), st.integers(1, 9), st.integers(1, 9))
def test_a_box_follows_its_pixels_there_and_back(quarters, margins, width, height):
    left, top, right, bottom = margins
    box = left, top, width, height
    scan = mask((top + height + bottom, left + width + right), box)
    turn = Turn(quarters, scan.shape)
    upright = turn.upright(scan)
    assert np.array_equal(upright, np.rot90(scan, -quarters))
    assert np.array_equal(upright, mask(upright.shape, turn.box_upright(box)))
    assert np.array_equal(turn.as_scanned(upright), scan)
    assert turn.box_as_scanned(turn.box_upright(box)) == box


@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_page_gives_the_same_upright_ink(quarters):
    found, upright = find_handwriting(lying(WRITTEN.grey, quarters)), find_handwriting(WRITTEN.grey).upright
    assert found.turn.degrees == 90 * quarters
    assert (found.upright != upright).sum() < 0.03 * upright.sum()
    assert np.array_equal(found.ink, lying(found.upright, quarters))


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("name", METHODS)
def test_every_method_says_that_it_turned_a_page_and_points_into_the_scan(name, quarters):
    method, page = method_for(Options(method=name)), Page(lying(WRITTEN.grey, quarters))
    seen = method.see(page)
    assert method.sign(page)[TURNED] == seen.turned == 90 * quarters
    assert (page.grey[seen.ink] < 200).mean() > 0.9
    assert all((page.grey[mask(page.grey.shape, mark.box)] < 200).any() for mark in seen.marks)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_word_boxes_on_a_turned_page_are_the_scans_own(quarters):
    method, scan = method_for(Options(method="words")), lying(WRITTEN.grey, quarters)
    words = WRITTEN.words[:6]
    marked = tuple((text, Turn(quarters, scan.shape).box_as_scanned(box)) for text, box in words)
    turned, upright = method.sign(Page(scan, marked)), method.sign(Page(WRITTEN.grey, words))
    assert turned["box"].tolist() == [list(box) for _, box in marked]
    assert np.corrcoef(turned["vector"].ravel(), upright["vector"].ravel())[0, 1] > 0.98
