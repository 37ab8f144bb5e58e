import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whosehand.ink.blots import blots_of
from whosehand.ink.runs import runs_of, weighted_median


@st.composite
def masks(draw):
    shape = draw(st.integers(1, 300)), draw(st.integers(1, 60))
    return (np.random.default_rng(draw(st.integers(0, 999))).random(shape) < draw(st.floats(0, 1))).astype(np.uint8)


@given(masks())
def test_runs_cover_exactly_the_mask(mask):
    assert np.array_equal(runs_of(mask).pixels(), np.nonzero(mask))


@given(masks())
def test_blots_are_the_components_that_opencv_finds(mask):
    blots = blots_of(mask)
    found = np.column_stack([blots.left, blots.top, blots.width, blots.height, blots.area])
    assert sorted(found.tolist()) == sorted(cv2.connectedComponentsWithStats(mask)[2][1:].tolist())


def test_weighted_median_follows_the_weights():
    assert weighted_median(np.array([1, 2, 9]), np.array([1, 1, 5])) == 9
    assert weighted_median(np.array([], int), np.array([])) == 0
