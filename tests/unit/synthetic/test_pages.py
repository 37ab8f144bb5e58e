import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.conftest import ROOT
from whosehand.synthetic import damage
from whosehand.synthetic.examples import write_examples
from whosehand.synthetic.pages import write_page, write_words


def test_a_page_depends_only_on_its_arguments():
    assert np.array_equal(write_page(5, 1), write_page(5, 1))
    assert len({write_page(writer, seed, lines=1).tobytes() for writer in range(5) for seed in range(5)}) == 25


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(1, 3), st.sampled_from([0.7, 1, 2]))
def test_the_boxes_of_the_words_hold_all_the_ink(writer, seed, lines, size):
    page = write_words(writer, seed, lines=lines, size=size, width=800)
    outside = page.grey.copy()
    for _, (x, y, width, height) in page.words:
        assert page.grey[y : y + height, x : x + width].min() < 150
        outside[y : y + height, x : x + width] = 255
    assert (page.grey.dtype, page.grey.shape[1]) == (np.uint8, 800)
    assert outside.min() > 180


@given(st.text(max_size=30))
def test_any_text_is_written_word_for_word(text):
    assert [word for word, _ in write_words(1, 1, text=text).words] == text.split()


def test_a_newline_starts_a_line():
    (_, one), (_, two), (_, three) = write_words(1, 1, text="one one\none").words
    assert abs(one[1] - two[1]) < 10
    assert three[1] > one[1] + one[3]


def test_a_word_is_more_like_its_own_writer_s_than_another_s():
    def shape(writer, seed):
        page = write_words(writer, seed, text="daughter bridge journey")
        return np.log([box[2:] for _, box in page.words]).ravel()

    first, second = (np.array([shape(writer, seed) for writer in range(30)]) for seed in (0, 1))
    distances = np.linalg.norm(first[:, None] - second, axis=2)
    assert 0 < distances.diagonal().mean() < 0.6 * distances.mean()


@pytest.mark.parametrize("harm", damage.DAMAGE)
def test_damage_is_repeatable_and_leaves_the_original_alone(harm):
    page = write_page(0, 0, lines=3)
    page.flags.writeable = False
    once, again = (harm(page, np.random.default_rng(1)) for _ in range(2))
    assert once.dtype == np.uint8
    assert np.array_equal(once, again)
    assert not np.array_equal(once, page)


def test_the_committed_examples_are_what_the_generator_writes(tmp_path):
    write_examples(tmp_path)
    names = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.png"))
    assert names == sorted(path.relative_to(ROOT / "examples") for path in (ROOT / "examples").rglob("*.png"))
    for name in names:
        fresh, kept = (np.asarray(Image.open(top / name).convert("L"), int) for top in (tmp_path, ROOT / "examples"))
        assert np.abs(fresh - kept).mean() < 1, name
