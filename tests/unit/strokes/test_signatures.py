import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.benchmarks import labelled
from tests.unit.strokes.pages import cosine, ink, page, signature, signed
from whosehand.errors import TooLittleWriting
from whosehand.methods.strokes import model
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.method import Strokes
from whosehand.methods.strokes.texture import texture
from whosehand.synthetic import damage
from whosehand.synthetic.pages import blank_page, write_page

WRITERS = range(6)
CHANGES = [labelled.unchanged, labelled.smaller, labelled.larger, labelled.skewed, labelled.compressed]


def test_a_signature_is_small_and_always_the_same():
    again = signed(page(0, 0))
    assert sum(array.nbytes for array in again.values()) <= 16_000
    for name, array in signature(0, 0).items():
        np.testing.assert_array_equal(array, again[name])


def test_the_version_names_the_model():
    assert Strokes().version.startswith("strokes-")
    assert Strokes().version.endswith(model.digest())


def recognised(change):
    asked = [signed(change(page(writer, 1))) for writer in WRITERS]
    return [
        np.argmax([cosine(asked[writer], signature(other, 0)) for other in WRITERS]) == writer for writer in WRITERS
    ]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_page_is_still_nearest_to_its_writer(change):
    assert all(recognised(change))


def test_most_writers_withstand_a_pixel_more_of_ink_even_at_150_dpi():
    assert sum(recognised(labelled.thicker)) >= 5


def test_amount_counts_letters_at_any_resolution():
    assert signed(labelled.larger(page(2, 0)))["amount"] == pytest.approx(signature(2, 0)["amount"], rel=0.15)
    text = "the quick brown fox jumps over the lazy dog " * 4
    assert signed(write_page(2, 0, text=text))["amount"] == pytest.approx(140, rel=0.35)


def test_halves_agree_better_on_more_writing():
    assert signed(write_page(3, 0, lines=2))["agreement"] < signed(write_page(3, 0, lines=16))["agreement"]


def test_where_the_writing_lies_on_the_page_does_not_matter():
    moved = describe_ink(np.pad(ink(0, 0), ((33, 2), (71, 500))))
    np.testing.assert_array_equal(moved.signature()["vector"], signature(0, 0)["vector"])


@pytest.mark.parametrize("add", [damage.black_border, damage.ruler, damage.printed_form])
def test_the_same_clutter_brings_writers_no_closer(add):
    cluttered = [signed(add(page(writer, 0), np.random.default_rng(0))) for writer in WRITERS]
    pairs = [(a, b) for a in WRITERS for b in range(a)]
    gains = [cosine(cluttered[a], cluttered[b]) - cosine(signature(a, 0), signature(b, 0)) for a, b in pairs]
    assert np.mean(gains) < 0.01


def test_a_part_of_a_page_has_its_own_writers_signature():
    described = describe_ink(np.vstack([ink(0, 1), ink(1, 1)]))
    upper = described.points[:, 1] < len(ink(0, 1))
    for part, writer in ((upper, 0), (~upper, 1)):
        assert np.argmax([cosine(described.signature(part), signature(other, 0)) for other in WRITERS]) == writer


def test_a_blank_page_and_a_speck_are_refused():
    with pytest.raises(TooLittleWriting):
        signed(blank_page(0))
    for mask in (np.zeros((50, 50), bool), np.pad(np.ones((3, 3), bool), 20)):
        with pytest.raises(TooLittleWriting):
            describe_ink(mask)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.sampled_from([1, 2, 9]))
def test_any_mask_is_described_or_refused(height, width, density, grain):
    noise = (np.random.default_rng(0).random((height, width)) < density).astype(np.uint8)
    mask = cv2.resize(noise, None, fx=grain, fy=grain, interpolation=cv2.INTER_NEAREST)[:600, :600].copy()
    try:
        described = describe_ink(mask.view(bool))
    except TooLittleWriting:
        return
    assert all(np.isfinite(array).all() for array in described.signature().values())
    assert np.isfinite(texture(mask, model.shipped().ferns)).all()


def test_a_very_long_strip_is_described():
    assert describe_ink(np.tile(ink(0, 0)[:200], (1, 40))).amount > 1000


def test_texture_counts_what_lies_under_the_probes():
    bar = np.ones((3, 1000), np.uint8)
    above_and_below = np.array([[[-1, 0], [1, 0]]], np.int8)
    assert texture(bar, above_and_below) ** 2 == pytest.approx([0, 0.5, 0.5, 0], abs=0.002)
