import csv

import cv2
import numpy as np
import pytest

from whosehand.errors import TooLittleWriting
from whosehand.fitting.corpus import filled, read_layout
from whosehand.ink.contrast import contrast_of
from whosehand.ink.handwriting import find_ink
from whosehand.synthetic import damage


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "name",
    [
        *("blank-black-border.jpg", "blank-book-page.jpg"),
        *("g4-1bit-scan.tif", "phone-exif6.jpg", "jpeg-named-tif.tif"),
    ],
)
def test_blank_and_printed_pages_have_too_little_writing(data, name):
    with pytest.raises(TooLittleWriting):
        find_ink(read(data / "awkward" / name))


@pytest.mark.parametrize("collection", ["iam", "icdar13-train", "arabic"])
def test_binarised_pages_pass_through(data, collection):
    for path in sorted((data / collection).glob("*/*"))[::25]:
        grey = read(path)
        assert (find_ink(grey) != (grey < 128)).sum() < 0.02 * (grey < 128).sum(), path


def test_forms_lose_their_print_and_keep_their_writing(data):
    for path in sorted((data / "iam-forms").glob("*/*"))[::4]:
        grey = read(path)
        ink, dark = find_ink(grey), grey < 140
        heading, body = slice(150, 550), slice(950, 2400)
        assert ink[heading].sum() < 0.08 * dark[heading].sum(), path
        assert ink[body][dark[body]].mean() > 0.9, path


@pytest.mark.parametrize("scribe", ["bnf-fr-17217", "bnf-fr-574", "bnf-lat-15176", "bnf-nal-775", "clm13027"])
@pytest.mark.parametrize("factor", [1, 0.6])
def test_regular_book_hands_are_neither_print_nor_ruling(data, scribe, factor):
    for path in (data / "archive" / scribe).iterdir():
        grey = cv2.resize(read(path), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        contrast = contrast_of(grey)
        assert find_ink(grey)[contrast.darkness > 0.7 * contrast.stroke.darkness].mean() > 0.7, path


def test_typed_letters_are_refused_whatever_their_letterhead_and_written_ones_are_not(data):
    for row in rows(data / "mixed-box" / "pages.csv"):
        grey = read(data / "mixed-box" / row["file"])
        if row["writer"] == "typescript":
            with pytest.raises(TooLittleWriting, match="printed or typed"):
                find_ink(grey)
        else:
            assert find_ink(grey).any()


def test_show_through_on_a_blank_verso_is_no_writing(data):
    for row in rows(data / "versos" / "pages.csv"):
        if row["writer"] == "blank":
            with pytest.raises(TooLittleWriting, match="blank"):
                find_ink(read(data / "versos" / row["file"]))


def test_pale_marginal_glosses_are_read_as_regions(data):
    glosses = [row for row in rows(data / "volume" / "glosses.csv") if "margin" in row["kind"]]
    assert len(glosses) == 13
    for row in glosses:
        x, y, width, height = cv2.boundingRect(np.array(row["polygon"].split(), np.int32).reshape(-1, 2))
        assert find_ink(read(data / "volume" / row["file"])[y : y + height, x : x + width]).mean() > 0.01


@pytest.mark.parametrize("leaf", ["f10r", "f10v", "f25r"])
def test_the_edges_and_mould_of_a_bound_leaf_are_left_out(data, leaf):
    grey = read(data / "volume" / "scans" / f"{leaf}.jpg")
    layout = read_layout((data / "volume" / "alto" / f"{leaf}.xml").read_bytes(), grey.shape[::-1])
    assert filled([*layout.lines, *layout.text_zones], grey.shape)[find_ink(grey)].mean() > 0.97


def test_crops_of_three_or_four_letters_keep_their_ink(data):
    words = [row for row in rows(data / "arabic-words" / "pages.csv") if row["file"].endswith("/azan.png")]
    crops = [read(data / "arabic-words" / row["file"]) for row in words]
    assert np.mean([find_ink(grey)[grey < 120].mean() for grey in crops if grey.min() < 120]) > 0.97


def test_a_neat_hand_of_separate_letters_is_no_print_at_a_low_resolution(data):
    grey = cv2.resize(read(data / "iam/168/c04-116.png"), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    assert find_ink(grey)[grey < 128].mean() > 0.9


def test_the_ticks_of_a_ruler_under_a_full_size_scan_are_no_ink(data):
    for path in sorted((data / "iam").glob("*/*"))[1:8:2]:
        grey = read(path)
        ink = find_ink(damage.ruler(grey, np.random.default_rng(0)))
        assert ink[-(grey.shape[1] // 12) :].sum() < 0.04 * ink.sum(), path
