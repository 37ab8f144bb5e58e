"""The questions as `strokes` answers them, from pixels, with the shipped calibration."""

from functools import cache

import cv2
import numpy as np
import pytest

from tests.pages import page
from whosehand.evaluation.figures import evaluate
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.methods.strokes import questions
from whosehand.methods.strokes.calibration import shipped
from whosehand.methods.strokes.method import Strokes
from whosehand.synthetic.pages import write_page


@cache
def signed(writer, seed):
    return sign(Strokes(), Page(page(writer, seed)))


def references(writers, seeds=(1,)):
    return [Reference(f"writer-{w}", f"{w}-{seed}", signed(w, seed)) for w in writers for seed in seeds]


def test_the_calibration_was_fitted_for_this_model():
    assert shipped().model == Strokes().version, "run python -m whosehand.fitting.strokes DATA CLONES WORK"


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_known_writer_is_named_and_a_stranger_is_not(count):
    gallery = Strokes().gallery(references(range(1, count + 1)))
    ranking = gallery.rank([signed(1, 2)])
    assert (gallery.writers[ranking.writers.argmax()], ranking.identified) == ("writer-1", True)
    assert not any(gallery.rank([signed(stranger, 1)]).identified for stranger in (6, 7, 8))
    assert gallery.rank([signed(1, 2)]).confidence == ranking.confidence


def test_two_writers_with_the_same_reference_give_no_name():
    gallery = Strokes().gallery([*references([1, 3]), Reference("twin", "copy", signed(1, 1))])
    ranking = gallery.rank([signed(1, 2)])
    assert not ranking.identified
    assert ranking.confidence <= 0.5


def test_a_score_is_the_same_likeness_whether_or_not_a_name_is_given():
    named = Strokes().gallery(references([1, 3])).rank([signed(1, 2)])
    unnamed = Strokes().gallery([*references([1, 3]), Reference("writer-9", "copy", signed(1, 1))]).rank([signed(1, 2)])
    assert (named.identified, unnamed.identified) == (True, False)
    assert unnamed.writers[:2] == pytest.approx(named.writers, abs=0.03)
    assert (np.abs(named.writers) <= 1).all()


def test_several_short_pages_together_give_more_confidence_than_any_alone():
    gallery = Strokes().gallery(references([1, 3, 4]))
    scraps = [sign(Strokes(), Page(write_page(1, 2, text=text))) for text in ("my hand", "your seal", "the town")]
    assert gallery.rank(scraps).confidence > max(gallery.rank([scrap]).confidence for scrap in scraps)


def test_a_word_or_two_gives_less_confidence_than_a_page():
    gallery, scrap = Strokes().gallery(references([1, 3])), sign(Strokes(), Page(write_page(1, 2, text="my hand")))
    assert 1 - gallery.rank([scrap]).confidence > 10 * (1 - gallery.rank([signed(1, 2)]).confidence)


def test_evaluating_asks_the_same_gallery():
    found = {(row.protocol, row.figure): row.value for row in evaluate(Strokes(), references([1, 3, 4], (1, 2)))}
    assert (found["leave_one_out", "named_rightly"], found["leave_one_out", "strangers_named"]) == (1, 0)


def test_comparing_does_not_depend_on_the_order():
    same, other = questions.compare(signed(1, 1), signed(1, 2)), questions.compare(signed(1, 1), signed(4, 1))
    assert same.verdict == "same"
    assert other.likelihood_ratio < 1
    assert questions.compare(signed(4, 1), signed(1, 1)) == other


@pytest.mark.parametrize("question", [questions.group, lambda volume: questions.runs(volume).hands])
def test_two_close_hands_and_a_third_are_told_apart(question):
    volume = [signed(*leaf) for leaf in [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (1, 3)]]
    assert question(volume).tolist() == [0, 0, 1, 1, 2, 0]


def test_the_audit_finds_a_smaller_copy_of_a_scan():
    copy = sign(Strokes(), Page(cv2.resize(page(3, 1), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)))
    doubts = questions.audit([*references([1, 3], (1, 2)), Reference("writer-3", "copy", copy)])
    assert [(doubt.kind, doubt.index, doubt.other) for doubt in doubts] == [("duplicate", 4, 2)]
    assert questions.audit([]) == []
