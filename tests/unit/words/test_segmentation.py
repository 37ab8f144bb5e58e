import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.errors import PageFailed
from whosehand.ink.handwriting import find_ink
from whosehand.ink.lines import find_lines
from whosehand.ink.segmentation import find_words
from whosehand.synthetic.pages import write_words


def rings(lengths=(3, 5, 2, 4), lines=3):
    """Words of round letters 23 pixels high, 3 apart, with 29 between words; line `n` is centred on 60 + 80 n."""
    ink = np.zeros((40 + 80 * lines, 560), np.uint8)
    for line in range(lines):
        x = 40
        for length in lengths:
            for _ in range(length):
                cv2.circle(ink, (x, 60 + 80 * line), 10, 1, 2)
                x += 26
            x += 26
    return ink


def boxes(ink):
    return [[word.box for word in line] for line in find_words(ink > 0)]


def test_words_and_lines_come_in_order():
    words = [(29, 75), (133, 127), (289, 49), (367, 101)]
    assert boxes(rings()) == [[(x, 49 + 80 * line, width, 23) for x, width in words] for line in range(3)]


def test_marks_above_and_below_stay_with_their_word():
    ink = rings()
    cv2.circle(ink, (170, 140 - 22), 2, 1, -1)
    cv2.ellipse(ink, (225, 140 + 20), (12, 8), 0, 0, 180, 1, 2)  # a subscript consonant, as large as a letter
    found = boxes(ink)
    assert [len(line) for line in found] == [4, 4, 4]
    assert found[1][1] == (133, 116, 127, 54)


def test_a_comma_does_not_join_two_words():
    ink = rings()
    cv2.line(ink, (119, 70), (117, 76), 1, 2)
    assert len(boxes(ink)[0]) == 4


def test_a_stroke_that_joins_two_lines_is_cut():
    ink = rings()
    cv2.line(ink, (40, 70), (40, 130), 1, 2)
    assert [len(line) for line in boxes(ink)] == [4, 4, 4]


@pytest.mark.parametrize("degrees", [-8, 8])
def test_sloping_lines_are_followed(degrees):
    ink = np.pad(rings(), 60)
    turned = cv2.warpAffine(ink, cv2.getRotationMatrix2D((340, 200), degrees, 1), ink.shape[::-1])
    assert [len(line) for line in boxes(turned)] == [4, 4, 4]


def test_a_last_line_of_one_letter_is_a_line():
    ink = np.vstack([np.tile(rings(), 2), np.pad(rings((1,), lines=1), ((0, 0), (0, 560)))[40:]])
    assert [len(line) for line in boxes(ink)] == [8, 8, 8, 1]


def test_a_page_of_specks_is_refused_by_the_limit():
    ink = np.zeros((300, 300), bool)
    ink[::2, ::2] = True
    with pytest.raises(PageFailed, match="20,000"):
        find_words(ink)


def test_marks_in_the_margin_do_not_hide_narrow_spaces():
    ink = np.zeros((280, 1100), np.uint8)
    for line, letter in np.ndindex(3, 32):
        cv2.circle(ink, (40 + 25 * letter + 9 * (letter // 4), 60 + 80 * line), 10, 1, 2)
        ink[50 + 80 * line : 70 + 80 * line, 1090] = 1
    assert [len(line) for line in boxes(ink)] == [9, 9, 9]


def test_a_lone_word_is_one_word():
    assert boxes(rings((6,), lines=1)) == [[(29, 49, 153, 23)]]


@given(st.integers(0, 10_000), st.integers(1, 60), st.integers(1, 60), st.sampled_from([0, 0.01, 0.3, 0.6, 1]))
def test_any_ink_is_shared_out_among_lines_exactly_once(seed, height, width, density):
    ink = np.random.default_rng(seed).random((height, width)) < density
    count = np.zeros(ink.shape, int)
    for line in find_lines(ink):
        np.add.at(count, (line.y, line.x), 1)
    assert (count == ink).all()
    assert all(ink[word.y, word.x].all() for line in find_words(ink) for word in line)


def test_most_words_of_synthetic_pages_are_found_whole():
    right = []
    for writer in range(6):
        page = write_words(writer, 0, lines=4)
        found = np.array([box for line in boxes(find_ink(page.grey)) for box in line])
        right += [np.abs(found - box).max(axis=1).min() < 14 for _, box in page.words]
    assert np.mean(right) > 0.9


@pytest.mark.parametrize(
    ("file", "words"), [("w04/2.jpg", [3, 3, 3, 4, 4, 3, 4]), ("w04/4.jpg", [3, 4, 4, 3, 2, 4, 1])]
)
def test_telugu_words_keep_their_detached_marks(data, file, words):
    """The counts of words on each line are model-labelled."""
    ink = find_ink(cv2.imread(str(data / "telugu" / file), cv2.IMREAD_GRAYSCALE))
    lines = find_words(ink)
    assert [len(line) for line in lines] == words
    assert sum(len(word.x) for line in lines for word in line) > 0.98 * ink.sum()
