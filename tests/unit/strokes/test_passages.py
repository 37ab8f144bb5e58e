"""Dividing synthetic pages into their hands."""

import numpy as np
import pytest

from tests.pages import page
from whosehand.methods.protocol import BOXES, Page
from whosehand.methods.strokes.passages import find_passages
from whosehand.synthetic.pages import write_page


def boxes(grey):
    return find_passages(Page(grey))[BOXES].tolist()


@pytest.mark.parametrize("above", [0, 4, 9])
def test_a_second_hand_is_found_where_it_is(above):
    upper = [write_page(2, 1, lines=above)] if above else []
    lower = [write_page(2, 2, lines=9 - above)] if above < 9 else []
    note, start = write_page(4, 1, lines=4), sum(map(len, upper))
    _, (_, top, _, height) = boxes(np.vstack([*upper, note, *lower]))
    assert abs(top + height / 2 - (start + len(note) / 2)) < len(note) / 5
    assert len(note) / 2 < height < 1.5 * len(note)


def test_a_second_hand_on_the_facing_page_is_found():
    left, right = page(2, 1), write_page(4, 1, lines=10, width=600)
    height = min(len(left), len(right))
    _, (x, *_) = boxes(np.hstack([left[:height], right[:height]]))
    assert abs(x - left.shape[1]) < 150


def test_one_hand_and_a_scrap_are_one_passage():
    assert [len(boxes(grey)) for grey in (page(1, 1), page(3, 1), write_page(1, 2, text="my hand"))] == [1] * 3
