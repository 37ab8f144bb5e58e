import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.strokes.pages import ink
from whosehand.methods.strokes.geometry import (
    pitch,
    skew,
    slant,
    standardise,
    stroke_height,
    stroke_width,
    writing_size,
)


def fence(period, width, lean=0.0):
    y, x = np.mgrid[:200, :900]
    return ((x + lean * y) % period < width).astype(np.uint8)


@given(st.integers(6, 80), st.floats(0.2, 0.6))
def test_pitch_is_the_period_of_strokes_whatever_their_width(period, share):
    assert pitch(fence(period, round(share * period))) == pytest.approx(period, rel=0.03)


@given(st.floats(-0.9, 0.9))
def test_slant_is_the_lean_of_strokes(lean):
    assert slant(255 * fence(12, 4, lean)) == pytest.approx(lean, abs=0.1)


@given(st.floats(0, 180), st.integers(3, 12))
def test_stroke_width_is_the_same_whichever_way_strokes_lean(degrees, width):
    y, x = np.mgrid[:300, :300]
    across = (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))) % 30
    cover = (255 * np.clip(width / 2 + 0.5 - np.abs(across - 15), 0, 1)).astype(np.uint8)
    assert stroke_width(cover) == pytest.approx(width, rel=0.1)


@pytest.mark.parametrize("pixels", [2, 3])
def test_a_heavier_pen_is_evened_out(pixels):
    fine = ink(1, 0).view(np.uint8)
    heavy = cv2.dilate(fine, np.ones((pixels, pixels), np.uint8))
    assert stroke_width(255 * heavy) > 1.15 * stroke_width(255 * fine)
    assert stroke_width(standardise(heavy).cover) == pytest.approx(stroke_width(standardise(fine).cover), rel=0.08)


@given(st.floats(-9, 9))
def test_skew_is_the_fall_of_lines(degrees):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 80, 2000), 6 * rng.integers(8, size=2000) + rng.uniform(0, 1.5, 2000)
    assert np.degrees(skew(np.column_stack([x, y + x * np.tan(np.radians(degrees))]))) == pytest.approx(
        degrees, abs=0.6
    )


@given(st.integers(4, 60), st.integers(1, 4))
def test_stroke_height_is_that_of_upright_strokes(height, width):
    strokes = np.tile(np.pad(np.ones((height + 1, width), np.uint8), 4), (3, 9))
    assert stroke_height(strokes) == pytest.approx(height)


@given(st.floats(0.7, 3))
def test_the_size_of_writing_goes_with_the_resolution(zoom):
    mask = ink(1, 0).view(np.uint8)
    zoomed = (cv2.resize(mask * np.uint8(255), None, fx=zoom, fy=zoom) > 127).view(np.uint8)
    assert writing_size(zoomed) == pytest.approx(zoom * writing_size(mask), rel=0.08)


def test_a_very_full_page_is_sampled_from_top_to_bottom_and_counted_whole():
    mask = np.tile(ink(1, 0).view(np.uint8), (8, 1))
    whole, sampled = standardise(mask), standardise(mask, 2_000_000)
    assert sampled.cover.size < 0.5 * whole.cover.size
    assert np.ptp(sampled.rows) > 0.7 * len(mask)
    assert sampled.amount == whole.amount


@pytest.mark.parametrize("most_pixels", [np.inf, 400_000])
@pytest.mark.parametrize("zoom", [1, 3])
def test_standardised_ink_maps_back_onto_the_page(zoom, most_pixels):
    turn = cv2.getRotationMatrix2D((0, 0), -4, zoom) + np.array([[0, 0, 200], [0, 0, 50]])
    mask = cv2.warpAffine(ink(1, 0).view(np.uint8), turn, (1300 * zoom, 800 * zoom))
    standard = standardise(mask, most_pixels)
    y, x = np.nonzero(standard.cover > 200)
    x, y = np.round(standard.on_page(np.column_stack([x, y]))).astype(int).T
    assert cv2.dilate(mask, np.ones((3, 3), np.uint8))[y, x].mean() > 0.98
