import cv2
import pytest

from whosehand.errors import TooLittleWriting
from whosehand.ink.contrast import contrast_of
from whosehand.ink.handwriting import find_ink


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize(
    "name", ["blank-black-border.jpg", "blank-book-page.jpg", "g4-1bit-scan.tif", "phone-exif6.jpg"]
)
def test_blank_and_printed_pages_have_too_little_writing(data, name):
    with pytest.raises(TooLittleWriting):
        find_ink(read(data / "awkward" / name))


@pytest.mark.parametrize("collection", ["iam", "icdar13-train"])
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
