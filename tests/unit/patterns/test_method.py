from functools import cache

import numpy as np
import pytest

from whosehand.errors import PageFailed, TooLittleWriting, UsageError
from whosehand.matching.confidence import judge
from whosehand.methods.patterns.division import MOST_WINDOWS
from whosehand.methods.patterns.evidence import cautious
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.patterns.sheet import pattern_sheet
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.synthetic.pages import blank_page, write_page

BEST = Patterns()
both = pytest.mark.parametrize("method", [BEST, Patterns("paper")], ids=["best", "paper"])


@cache
def page(writer, seed, size=1.5):
    return Page(write_page(writer, seed, width=round(1000 * size), size=size))


@cache
def signature(writer, seed, method=BEST, size=1.5):
    return sign(method, page(writer, seed, size))


def gallery(writers, method=BEST):
    return method.gallery([Reference(f"writer-{writer}", "", signature(writer, 0, method)) for writer in writers])


@both
@pytest.mark.parametrize("batch_size", [1, 2, 7, 100])
def test_the_signature_is_identical_for_every_batch_size(method, batch_size):
    assert len(method.split(page(0, 0), batch_size)) > 1
    found, expected = sign(method, page(0, 0), batch_size), signature(0, 0, method)
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("size", [1.5, 2.5])
def test_synthetic_writers_are_told_apart_at_any_resolution(size):
    known = gallery(range(6))
    assert [known.rank([signature(writer, 1, size=size)]).writers.argmax() for writer in range(6)] == list(range(6))


def test_the_literal_sim_is_the_mean_of_each_representatives_best_discriminant():
    def document(*means):
        return {
            "counts": np.full(len(means), 5),
            "representatives": np.array(means, np.uint8),
            "means": np.array(means, np.uint8),
            "variances": np.zeros((len(means), 1)),
            "directions": np.zeros((len(means), 1, 2)),
            "amount": np.array(100.0),
        }

    known = Patterns("paper").gallery(
        [Reference("writer-a", "", document([0, 0])), Reference("writer-b", "", document([255, 0], [0, 255]))]
    )
    ranking = known.rank([document([255, 0], [255, 255])])  # with λ = 1, g = log P - |x - μ|² / 2
    assert ranking.writers == pytest.approx([(-0.5 - 1) / 2, np.log(0.5) + (0 - 0.5) / 2])


@pytest.mark.parametrize("enrolled", [1, 2, 5])
def test_the_writer_is_more_credible_than_any_stranger_however_few_are_enrolled(enrolled):
    known = gallery(range(enrolled))
    own = known.rank([signature(0, 1)])
    strangers = [known.rank([signature(writer, 1)]) for writer in range(5, 11)]
    assert own.identified
    assert own.confidence > max(each.confidence for each in strangers)
    assert not any(each.identified for each in strangers)


@both
def test_a_word_or_two_name_nobody_however_well_they_fit(method):
    scrap = {**signature(0, 0, method), "amount": np.array(25.0)}
    assert not gallery([0], method).rank([scrap]).identified


@both
def test_references_set_aside_are_as_if_never_enrolled(method):
    hidden = gallery(range(4), method).rank([signature(0, 1, method)], without=[0])
    absent = gallery(range(1, 4), method).rank([signature(0, 1, method)])
    assert hidden.references[0] == hidden.writers[0] == -np.inf
    assert hidden.writers[1:] == pytest.approx(absent.writers, rel=1e-4)
    assert hidden.confidence == pytest.approx(absent.confidence, rel=1e-3)


def test_setting_every_reference_aside_fails_the_page():
    with pytest.raises(PageFailed, match="no reference"):
        gallery([0]).rank([signature(0, 1)], without=[0])


def test_a_writer_scores_as_their_best_reference():
    pages = [("writer-b", 1, 0), ("writer-a", 2, 0), ("writer-a", 0, 0)]
    known = BEST.gallery([Reference(name, "", signature(writer, seed)) for name, writer, seed in pages])
    ranking = known.rank([signature(0, 1)])
    assert known.writers == ["writer-a", "writer-b"]
    assert ranking.writers.tolist() == ranking.references[[2, 0]].tolist()


def test_windows_that_follow_the_stroke_are_marked_side_by_side_over_most_of_the_ink():
    seen = BEST.see(page(0, 0))
    layers = np.zeros(seen.ink.shape, int)
    for x, y, width, height in (mark.box for mark in seen.marks):
        layers[y : y + height, x : x + width] += 1
    assert layers.max() == 1
    assert layers[seen.ink].mean() > 0.5
    assert all(mark.label for mark in seen.marks)


def test_sliding_windows_are_all_marked_and_numbered_like_the_classes():
    method = Patterns("paper")
    seen = method.see(page(0, 0))
    assert all(min(x, y) >= 0 and seen.ink[y : y + h, x : x + w].any() for x, y, w, h in (m.box for m in seen.marks))
    numbers = [int(mark.label) for mark in seen.marks if mark.label]
    assert np.bincount(numbers)[1:].tolist() == signature(0, 0, method)["counts"].tolist()


@both
def test_a_page_is_explained_against_itself_by_windows_that_look_the_same(method):
    likenesses = gallery(range(3), method).explain(page(1, 0), page(1, 0), 1)
    weights = [each.weight for each in likenesses]
    assert len(weights) == 12
    assert weights == sorted(weights, reverse=True)
    assert weights[-1] > 0
    division = method.divide(page(1, 0))
    held = {division.box(window): pattern for window, pattern in enumerate(division.patterns)}
    assert np.median([np.corrcoef(held[each.here], held[each.there])[0, 1] for each in likenesses]) > 0.99


def test_the_sheet_shows_the_most_frequent_pattern_first():
    sheet = pattern_sheet({"representatives": np.array([[255] * 9] + [[0] * 9] * 20, np.uint8)})
    assert sheet.dtype == np.uint8
    assert (sheet[30, 30], sheet[30, 90], sheet[100, 30]) == (0, 255, 255)


@both
def test_a_blank_page_has_too_little_writing(method):
    with pytest.raises(TooLittleWriting):
        sign(method, Page(blank_page(0)))


@both
@pytest.mark.parametrize("ink", [np.zeros((9, 9), bool), np.ones((1, 1), bool), np.eye(4, dtype=bool)])
def test_a_speck_has_too_little_writing(method, ink):
    with pytest.raises(TooLittleWriting):
        method.sign_ink(ink)


@both
def test_a_page_that_is_crossed_out_all_over_yields_a_bounded_number_of_windows(method):
    lines = np.arange(1500) % 20 < 3
    assert 1000 < method.sign_ink(lines | lines[:, None])["counts"].sum() <= MOST_WINDOWS


def test_the_version_changes_with_what_is_stored_and_only_with_that():
    changed = [BEST, Patterns("paper"), Patterns(window=21), Patterns(follow_stroke=False)]
    assert len({method.version for method in changed}) == 4
    assert Patterns(members=False, rivals=False).version == BEST.version


@pytest.mark.parametrize(
    ("options", "message"), [({"variant": "literal"}, "paper or best"), ({"window": 0}, "3 to 64")]
)
def test_bad_options_say_what_is_allowed(options, message):
    with pytest.raises(UsageError, match=message):
        Patterns(**options)


@pytest.mark.parametrize("enrolled", [5, 10, 20])
def test_a_clear_lead_names_nobody_whose_patterns_fit_as_badly_as_a_wrong_writers(enrolled):
    log_ratios = np.array([7.0] + [-3.0] * (enrolled - 1))
    named = [judge(cautious(log_ratios, amount=1400, misfit=misfit))[1] for misfit in (0.5, 1.0)]
    assert named == [True, False]
