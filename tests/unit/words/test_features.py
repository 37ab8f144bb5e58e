"""The four feature sets, on shapes whose answer can be worked out on paper."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.methods.words import features
from whosehand.methods.words.shapes import HEIGHT, WIDTH
from whosehand.methods.words.vectors import FEATURES, vector

ACROSS, DOWN, FALLING, RISING = ((5, 18), (30, 18)), ((18, 5), (18, 30)), ((5, 5), (30, 30)), ((5, 30), (30, 5))


def drawn(*strokes, shape=(36, 36)):
    image = np.zeros(shape, np.uint8)
    cv2.polylines(image, [np.array(stroke) for stroke in strokes], False, 1)
    return image > 0


@pytest.mark.parametrize(("stroke", "direction"), [(ACROSS, 0), (DOWN, 1), (FALLING, 2), (RISING, 3)])
def test_opening_keeps_a_stroke_only_in_its_own_direction(stroke, direction):
    assert np.flatnonzero(features.opening(drawn(stroke)).any(axis=(1, 2))).tolist() == [direction]


def test_opening_keeps_the_whole_dilated_stroke_and_drops_one_shorter_than_the_line():
    assert features.opening(drawn(ACROSS))[0].sum() == 3 * (26 + 2)
    assert features.opening(drawn(((5, 9), (9, 9))))[0].sum() == 3 * 7
    assert not features.opening(drawn(((5, 9), (8, 9)))).any()


def test_the_edge_of_the_image_is_not_ink():
    assert not features.opening(drawn(((0, 0), (1, 0)))).any()


def test_closing_fills_a_narrow_gap_only_along_the_line():
    closed = features.closing(drawn(((10, 5), (10, 30)), ((17, 5), (17, 30))))
    assert closed[0].sum() == 10 * 28
    assert closed[1].sum() == 2 * 3 * 28


@pytest.mark.parametrize(("stroke", "element"), [(FALLING, 0), (RISING, 1), (DOWN, 2), (ACROSS, 3)])
def test_erosion_counts_one_pair_fewer_than_a_stroke_has_pixels(stroke, element):
    assert features.erosion(drawn(stroke)).sum(axis=(1, 2)).tolist() == [25 * (at == element) for at in range(4)]


@pytest.mark.parametrize("stroke", [ACROSS, DOWN, FALLING, RISING])
def test_a_straight_stroke_is_in_the_last_bin_except_for_k_points_at_each_end(stroke):
    assert features.curvature(drawn(stroke)).reshape(5, -1).sum(axis=1).tolist() == [0, 0, 0, 0, 26 - 2 * features.K]


@pytest.mark.parametrize(
    ("ends", "way"),
    [(((8, 28), (28, 28)), 0), (((8, 8), (28, 8)), 1), (((28, 8), (28, 28)), 2), (((8, 8), (8, 28)), 3)],
    ids=["bend above", "bend below", "bend left", "bend right"],
)
def test_the_four_right_angles_of_figure_4_share_a_bin_and_differ_in_their_way(ends, way):
    maps = features.curvature(drawn((ends[0], (18, 18), ends[1])))
    assert np.flatnonzero(maps[:, 18, 18]).tolist() == [4 * 1 + way]


@pytest.mark.parametrize(("end", "angle_bin"), [((30, 30), 2), ((30, 24), 3)], ids=["135 degrees", "153 degrees"])
def test_a_blunt_corner_falls_in_its_bin(end, angle_bin):
    (found,) = np.flatnonzero(features.curvature(drawn(((5, 18), (18, 18), end)))[:, 18, 18])
    assert found // 4 == angle_bin


def test_a_stroke_goes_straight_through_a_crossing():
    maps = features.curvature(drawn(ACROSS, DOWN))
    assert maps[16:, 18, 10:16].any(axis=0).all()


@given(st.integers(0, 10_000), st.floats(0, 1))
def test_any_image_gives_each_point_at_most_one_curvature(seed, density):
    image = np.random.default_rng(seed).random((18, 18)) < density
    assert (features.curvature(image).sum(axis=0) <= image).all()


def test_the_papers_vector_is_each_cells_mass_over_the_fullest_cells():
    skeleton = drawn(((1, 9), (25, 9)), shape=(HEIGHT, WIDTH))  # dilated: 18 columns of one cell, 9 of the next
    found = vector(skeleton, "opening")
    assert found[0, :3].tolist() == [255, 128, 0]
    assert np.count_nonzero(found) == 2


@pytest.mark.parametrize(("name", "per_cell"), [("opening", 4), ("closing", 4), ("erosion", 4), ("curvature", 20)])
def test_vectors_have_the_papers_lengths(name, per_cell):
    assert vector(np.zeros((HEIGHT, WIDTH), bool), name).size == per_cell * (HEIGHT // 18) * (WIDTH // 18)


@pytest.mark.parametrize("name", FEATURES)
def test_an_empty_skeleton_gives_zeros(name):
    assert not vector(np.zeros((HEIGHT, WIDTH), bool), name).any()
