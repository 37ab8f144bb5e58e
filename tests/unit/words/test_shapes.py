import cv2
import numpy as np
import pytest

from whosehand.methods.words import shapes
from whosehand.methods.words.vectors import vector
from whosehand.synthetic.pages import blank_page


def word(thickness=5, zoom=1.0):
    grey = np.full((int(120 * zoom), int(300 * zoom)), 235, np.uint8)
    zigzag = np.array([(30, 90), (70, 30), (110, 90), (160, 40), (200, 80), (270, 80)]) * zoom
    cv2.polylines(grey, [zigzag.astype(np.int32)], False, 40, thickness, cv2.LINE_AA)
    return grey


def features(grey):
    return vector(shapes.skeleton(shapes.clean(grey)), "fused").astype(float)


def test_the_filter_removes_a_speck_and_fills_a_pinhole():
    grey = word(thickness=9)
    grey[10, 10], grey[80, 240] = 40, 235
    ink = shapes.binarise(grey)
    assert not ink[10, 10]
    assert ink[80, 240]


def test_a_hairline_survives_the_filter_in_one_piece():
    assert cv2.connectedComponents(shapes.binarise(word(thickness=1)).astype(np.uint8))[0] == 2


@pytest.mark.parametrize(
    "grey", [blank_page(1, height=100, width=200), np.full((1, 1), 0, np.uint8), np.full((9, 9), 255, np.uint8)]
)
def test_blank_paper_has_no_ink(grey):
    assert not shapes.clean(grey).any()


def underlined():
    grey = word()
    grey[110:113] = 40
    return grey


@pytest.mark.parametrize(
    "other",
    [word(thickness=2), word(thickness=12, zoom=3), np.pad(word(), ((80, 0), (0, 200)), mode="edge"), underlined()],
    ids=["thin pen", "large", "wide margin", "form line"],
)
def test_pen_size_margin_and_form_lines_matter_far_less_than_shape(other):
    plain = features(word())
    assert np.linalg.norm(features(other) - plain) < 0.3 * np.linalg.norm(features(word()[:, ::-1]) - plain)
