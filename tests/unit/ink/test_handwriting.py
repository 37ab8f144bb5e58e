import contextlib
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFont

from whosehand.errors import TooLittleWriting
from whosehand.ink.handwriting import find_ink
from whosehand.synthetic import damage
from whosehand.synthetic.pages import blank_page, write_page, write_words

WRITERS = range(4)


def rng(seed=0):
    return np.random.default_rng(seed)


def compare(truth, found, slack=3):
    """The share of `truth` that was found, and what else was, as a share of `truth`. It lies in the page's middle."""
    truth = np.pad(truth, [((outer - inner) // 2,) * 2 for outer, inner in zip(found.shape, truth.shape, strict=True)])
    near_truth, near_found = (cv2.dilate(m.astype(np.uint8), np.ones((slack, slack))) > 0 for m in (truth, found))
    return (truth & near_found).sum() / truth.sum(), (found & ~near_truth).sum() / truth.sum()


def assert_finds(truth, page, kept=0.97, extra=0.03):
    found_share, extra_share = compare(truth, find_ink(page))
    assert found_share >= kept
    assert extra_share <= extra


def resized(grey, factor):
    return cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def skewed(grey, degrees, fill):
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(grey, turn, (width, height), borderValue=fill)


def faded(grey, share):
    return (240 - (240 - grey.astype(float)) * share).astype(np.uint8)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_clean_binarised_page_passes_through(writer):
    ink = write_page(writer, 0, size=2, width=2000) < 140
    assert (find_ink(np.where(ink, 0, 255).astype(np.uint8)) != ink).sum() < 0.002 * ink.sum()


@pytest.mark.parametrize("harm", damage.DAMAGE)
@pytest.mark.parametrize("writer", WRITERS)
def test_damage_is_not_ink_and_costs_little_writing(writer, harm):
    page = write_page(writer, 1)
    assert_finds(page < 140, harm(page, rng(writer)), kept=0.95, extra=0.05)


@pytest.mark.parametrize("harm", damage.DAMAGE)
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_blank_page_has_too_little_writing(seed, harm):
    with pytest.raises(TooLittleWriting):
        find_ink(harm(blank_page(seed), rng(seed)))


@pytest.mark.parametrize("tone", [0, 128, 190, 255])
def test_a_flat_page_is_blank(tone):
    with pytest.raises(TooLittleWriting, match="blank"):
        find_ink(np.full((400, 300), tone, np.uint8))


def test_a_folio_number_does_not_make_a_page_written():
    leaf, number = blank_page(0, height=2000, width=1400), write_page(1, 0, text="127", width=200)
    leaf[: len(number), -200:] = number
    with pytest.raises(TooLittleWriting, match="a few small marks"):
        find_ink(leaf)


@pytest.mark.parametrize("capitals", [False, True])
@pytest.mark.parametrize("degrees", [0, 5])
def test_a_page_of_print_is_refused_as_print(degrees, capitals):
    page = damage.print_on(np.full((900, 1400), 240, np.uint8), ImageFont.load_default(30), rng(), capitals=capitals)
    with pytest.raises(TooLittleWriting, match="machine print"):
        find_ink(damage.grain(skewed(page, degrees, 240), rng()))


@pytest.mark.parametrize("writer", range(12))
def test_block_capitals_are_handwriting(writer):
    page = write_page(writer, 0, text="THE LETTER WAS SENT TO THE OTHER HOUSE ON THE TENTH " * 5)
    assert_finds(page < 140, page, kept=0.98)


def test_pale_pencil_on_a_printed_form_is_found():
    page = write_page(1, 0, lines=4)
    assert_finds(page < 140, damage.machine_print(faded(page, 0.35), rng()), kept=0.95)


def test_faded_writing_is_not_a_blank_page():
    page = write_page(2, 0, size=2, width=2000)
    assert_finds(page < 140, faded(page, 0.25))


def test_a_negative_in_a_black_border_is_read_as_a_positive():
    page = write_page(3, 0)
    assert_finds(page < 140, damage.black_border(damage.negative(page, rng()), rng()))


def test_a_small_page_on_a_large_black_bed_is_not_a_negative():
    page = write_page(3, 0)
    assert_finds(page < 140, np.pad(page, 700, constant_values=15))


def test_strokes_that_cross_a_ruled_line_stay_whole():
    page = np.where(write_page(1, 0, size=2, width=2000) < 140, 0, 255).astype(np.uint8)
    ruled = page.copy()
    for row in range(3):
        ruled[100 + row :: 150] = 0
    crossing = (page == 0) & (np.roll(page, 5, axis=0) == 0) & (np.roll(page, -5, axis=0) == 0)
    assert find_ink(ruled)[101::150][crossing[101::150]].mean() > 0.95
    assert_finds(page == 0, ruled)


def test_dashed_lines_neither_count_nor_outweigh_pencil():
    page = write_page(1, 0, size=2, width=2000)
    dashed = faded(page, 0.5)
    for row in range(3):
        dashed[20 + row :: 110, np.arange(2000) % 18 < 12] = 0
    assert_finds(page < 140, dashed, kept=0.95, extra=0.08)


@pytest.mark.parametrize("change", ["smaller", "larger", "skewed", "jpeg"])
def test_a_form_gives_the_same_ink_however_it_was_scanned(change):
    form = damage.printed_form(write_page(1, 2, size=2, width=2000), rng())
    scan = {
        "smaller": lambda grey, _: resized(grey, 0.6),
        "larger": lambda grey, _: resized(grey, 1.5),
        "skewed": lambda grey, fill: skewed(np.pad(grey, 100, constant_values=fill), 5, fill),
        "jpeg": lambda grey, _: cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 30])[1], 0),
    }[change]
    truth = scan(find_ink(form).astype(np.uint8) * 255, 0) > 127
    assert_finds(truth, scan(form, int(np.median(form))))


@pytest.mark.parametrize("size", [1, 3])
def test_tight_crops_of_single_words_keep_their_ink(size):
    page = write_words(1, 0, lines=2, size=size, width=1000 * size)
    for _, (x, y, width, height) in page.words:
        crop = page.grey[y : y + height, x : x + width]
        assert_finds(crop < 140, crop, kept=0.95)


def test_two_lines_at_the_head_of_a_bordered_leaf_are_enough():
    leaf, note = blank_page(0, height=2000, width=1400), write_page(1, 0, lines=2, width=1400, size=1.3)
    leaf[: len(note)] = note
    assert_finds(leaf < 140, damage.black_border(leaf, rng()))


@pytest.mark.parametrize("kind", ["noise", "grid", "crossing-out"])
def test_the_densest_pages_take_bounded_memory(kind):
    page = np.full((3600, 3600), 255, np.uint8)
    if kind == "noise":
        page = rng().integers(0, 256, page.shape, np.uint8)
    elif kind == "grid":
        page[::4] = page[:, ::4] = 0
    else:
        cv2.polylines(page, [rng().integers(0, 3600, (1500, 2), np.int32)], False, 0, 3)
    tracemalloc.start()
    with contextlib.suppress(TooLittleWriting):
        find_ink(page)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * page.size


@given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 30), st.integers(0, 255), st.integers(0, 999))
def test_any_image_gives_some_ink_or_a_reason_and_is_left_as_it_was(height, width, grain, level, seed):
    coarse = rng(seed).integers(0, 256, (height // grain + 1, width // grain + 1), np.uint8)
    grey = np.where(cv2.resize(coarse, (width, height)) < level, 20, 240).astype(np.uint8)
    grey.flags.writeable = False
    try:
        ink = find_ink(grey)
    except TooLittleWriting as refusal:
        assert str(refusal)
    else:
        assert (ink.shape, ink.dtype, ink.any()) == (grey.shape, np.bool_, True)


@pytest.mark.parametrize("grain", [1, 3, 12])
def test_noise_is_no_handwriting(grain):
    coarse = rng().integers(0, 256, (1500 // grain,) * 2, np.uint8)
    with pytest.raises(TooLittleWriting):
        find_ink(np.where(cv2.resize(coarse, (1500, 1500)) < 90, 20, 240).astype(np.uint8))


@pytest.mark.parametrize("step", [4, 20])
def test_a_grid_and_a_chequerboard_are_no_handwriting(step):
    rows, columns = np.indices((1000, 1000))
    for black in ((rows % step == 0) | (columns % step == 0), (rows // step + columns // step) % 2 == 0):
        with pytest.raises(TooLittleWriting):
            find_ink(np.where(black, 0, 255).astype(np.uint8))


@pytest.mark.parametrize("shape", [(1, 40), (30, 1)])
def test_a_very_long_strip_keeps_its_writing(shape):
    strip = np.tile(write_page(1, 0, lines=1 if shape[0] == 1 else 8), shape)
    assert find_ink(strip)[strip < 140].mean() > 0.95


def test_a_page_of_fifty_megapixels_keeps_its_writing():
    page = cv2.resize(np.tile(write_page(1, 0), (2, 1)), (6000, 8400))
    assert find_ink(page)[page < 120].mean() > 0.95


def test_a_note_on_a_leaf_full_of_show_through_is_read():
    leaf, note = blank_page(0, height=1000), write_page(1, 0, lines=3)
    leaf[: len(note)] = note
    assert_finds(leaf < 140, damage.show_through(leaf, rng()), kept=0.95, extra=0.05)


@pytest.mark.parametrize(("cut", "kept"), [(True, False), (False, True)])
def test_a_narrow_column_is_the_facing_pages_only_if_the_side_of_the_scan_cuts_it(cut, kept):
    text = write_page(1, 0, lines=14)
    page = np.pad(text, ((0, 0), (170, 0)), constant_values=int(np.median(text)))
    start = 0 if cut else 35
    page[:, start : start + 85] = text[:, 400:485]
    column = np.s_[:, :130]
    assert (find_ink(page)[column][page[column] < 140].mean() > 0.5) == kept
