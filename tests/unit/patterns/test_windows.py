import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from whosehand.methods.patterns import components as module
from whosehand.methods.patterns.components import choose_window, find_components, outlines, pack, spread, unpack
from whosehand.methods.patterns.windows import cut, follow, slide

inks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=24)).filter(np.any)


def drawn(*rows):
    return np.array([[cell == "#" for cell in row] for row in rows])


def test_each_window_slides_to_the_first_ink_that_no_window_has_taken():
    ink = drawn(
        ".#....#...",
        ".#....#...",
        ".#....####",
        "#######...",
    )
    assert slide(ink, 3).tolist() == [[1, 0], [6, 0], [9, 0], [0, 3], [3, 3], [6, 3]]


@given(inks)
def test_sliding_windows_hold_every_pixel_of_ink_once(ink):
    patterns = cut(ink, slide(ink, 5), 5, 5)
    assert patterns.sum() == 255 * ink.sum()
    assert patterns.reshape(-1, 5, 5)[:, :, 0].any(axis=1).all()


def test_a_window_holds_only_the_ink_of_its_own_component():
    ring, dot = find_components(drawn("#####", "#...#", "#.#.#", "#...#", "#####"))
    assert (dot.x, dot.y, dot.ink.shape) == (2, 2, (1, 1))
    assert cut(ring.ink, slide(ring.ink, 5), 5, 5).reshape(5, 5)[2].tolist() == [255, 0, 0, 0, 255]


def test_following_windows_go_round_the_stroke_at_even_steps():
    centres = follow(np.ones((11, 11), bool), 7, 10) + 3  # the way round is 40 pixels
    assert sorted(centres.tolist()) == [[0, 5], [5, 0], [5, 10], [10, 5]]


def test_a_speck_gets_no_following_window():
    speck = np.ones((1, 1), bool)
    assert cut(speck, follow(speck, 27, 4), 27, 9).shape == (0, 81)


def test_a_hairline_is_seen_wherever_it_falls_between_the_cells():
    line = np.ones((60, 1), bool)
    corners = np.array([[-x, 10] for x in range(10, 25)], np.float32)
    assert cut(line, corners, 36, 9).max(axis=1).min() > 20


def test_the_window_grows_in_step_with_the_writing():
    def window(scale):
        image = np.zeros((100 * scale, 400 * scale), np.uint8)
        for x in range(50, 400, 100):
            cv2.circle(image, (x * scale, 50 * scale), 25 * scale, 1, 6 * scale)
        found = find_components(image > 0)
        return choose_window(found, sum(len(outlines(each.ink)) for each in found))

    assert window(3) == pytest.approx(3 * window(1), rel=0.08)


@given(inks)
def test_packed_components_put_the_page_together_again(ink):
    page = np.zeros(ink.shape, int)
    for each in unpack(pack(find_components(ink))):
        page[each.y : each.y + each.ink.shape[0], each.x : each.x + each.ink.shape[1]] += each.ink
    assert (page == ink).all()


def test_hatching_is_sampled_so_that_its_boxes_stay_within_the_limit(monkeypatch):
    monkeypatch.setattr(module, "MOST_PIXELS", 200_000)
    hatching = np.add.outer(np.arange(300), np.arange(300)) % 4 == 0
    assert 50_000 < sum(each.ink.size for each in find_components(hatching)) <= 200_000


def test_a_line_along_a_whole_scroll_is_no_component():
    scroll = np.zeros((5, 40_000), bool)
    scroll[0] = scroll[3, 7] = True
    assert [(each.x, each.y) for each in find_components(scroll)] == [(7, 3)]


@pytest.mark.parametrize(("count", "expected"), [(0, []), (3, [0, 1, 2]), (8, [0, 2, 4, 6]), (5, [0, 1, 2, 3])])
def test_spread(count, expected):
    assert spread(count, 4).tolist() == expected
