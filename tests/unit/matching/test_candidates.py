from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.matching.made_up import NETWORK, pages
from whosehand.matching.adaptation import LEAST_WRITERS, Adaptation
from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import judge
from whosehand.matching.linkage import renumber
from whosehand.matching.profiles import Profiles


def enrol(writers, **options):
    return Candidates(pages(writers, **options), np.array(writers))


def ask(candidates, writer, seed=1, **options):
    return candidates.score(NETWORK, pages([writer], seed=seed, **options)).writers


@pytest.mark.parametrize("count", [1, 2, 5, 1000])
def test_known_writers_are_named_and_strangers_are_not(count):
    candidates = enrol(range(count))
    for writer in range(min(count, 10)):
        assert ask(candidates, writer).argmax() == writer
        assert judge(ask(candidates, writer))[1]
    assert not any(judge(ask(candidates, stranger))[1] for stranger in range(2000, 2030))


def test_the_same_similarity_counts_for_less_in_a_crowd():
    apart, crowded = (ask(enrol(range(20), script=script), 0, script=script)[0] for script in (0.1, 0.8))
    assert crowded < apart - 3


def test_having_many_references_gives_no_advantage():
    candidates = enrol([0] * 50 + list(range(1, 41)))
    winners = [ask(candidates, stranger, seed=stranger).argmax() for stranger in range(100, 300)]
    assert winners.count(0) < 15


def with_more(candidates, extra, label):
    both = Profiles(*(np.vstack([vars(part)[name] for part in (candidates.references, extra)]) for name in vars(extra)))
    return Candidates(both, np.append(candidates.labels, label))


@pytest.mark.parametrize("count", [1, 5, 30])
@pytest.mark.parametrize("poor", [{"drift": 0.75}, {"reliability": 0.2}], ids=["another pen", "short"])
def test_a_poor_reference_neither_costs_its_writer_a_page_nor_wins_another(count, poor):
    good = enrol(range(count))
    spoilt = with_more(good, pages([0], seed=5, **poor), 0)
    assert ask(spoilt, 0, drift=0.4)[0] > ask(good, 0, drift=0.4)[0] - 0.3
    assert [ask(spoilt, writer).argmax() for writer in range(count)] == list(range(count))
    assert not any(judge(ask(spoilt, stranger, **poor))[1] for stranger in range(2000, 2030))


def test_short_references_add_up():
    short = {"reliability": 0.3, "drift": 0.3}
    one, five = (ask(enrol([0] * count + [1, 2, 3], **short), 0, **short)[0] for count in (1, 5))
    assert five > one + 1


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=20))
def test_hidden_references_lend_nothing(rows):
    writers, hidden = np.array([(0, False), *rows]).T
    shown, references, question = np.flatnonzero(hidden == 0), pages(writers), pages([3], seed=1)
    masked = Candidates(references, renumber(writers)).score(NETWORK, question, np.flatnonzero(hidden))
    rebuilt = Candidates(references[shown], renumber(writers[shown])).score(NETWORK, question)
    assert masked.references[shown] == pytest.approx(rebuilt.references, abs=1e-3)
    assert np.sort(masked.writers[np.isfinite(masked.writers)]) == pytest.approx(np.sort(rebuilt.writers), abs=1e-3)
    assert np.isneginf([masked.references[hidden == 1], masked.similarities[hidden == 1]]).all()


def test_hiding_everything_gives_no_name():
    assert judge(enrol([0, 1]).score(NETWORK, pages([0]), [0, 1]).writers) == (0, False)


def adapted(writers, documents, **options):
    candidates = enrol(writers, **options)
    return candidates, Adaptation(candidates, np.array(documents), NETWORK)


def test_labelled_pages_teach_that_hands_here_vary_more():
    candidates, adaptation = adapted(list(range(30)) * 3, range(90), drift=0.65)
    known, strangers = ([ask(candidates, w, w + 1, drift=0.65) for w in range(at, at + 30)] for at in (0, 100))
    assert sum(judge(ratios)[1] for ratios in known) < 15
    assert sum(judge(adaptation.correct(ratios))[1] for ratios in known) > 22
    assert sum(judge(adaptation.correct(ratios))[1] for ratios in strangers) <= 1


def test_labelled_pages_teach_caution_too():
    shifted = replace(NETWORK, inputs=NETWORK.inputs.copy())
    shifted.inputs[-1, -1] += 9  # the bias of the linear term
    candidates = enrol(list(range(10)) * 4)
    strangers = [candidates.score(shifted, pages([writer], seed=writer)).writers for writer in range(100, 130)]
    adaptation = Adaptation(candidates, np.arange(40), shifted)
    before, after = np.mean([(judge(ratios)[0], judge(adaptation.correct(ratios))[0]) for ratios in strangers], axis=0)
    assert after < before / 1.5


@pytest.mark.parametrize(
    ("count", "one_document", "ignoring"), [(LEAST_WRITERS - 1, False, ()), (30, True, ()), (LEAST_WRITERS, False, [0])]
)
def test_nothing_is_learnt_from_few_writers_or_from_pages_of_one_document(count, one_document, ignoring):
    writers = list(range(count)) * 3
    _, adaptation = adapted(writers, writers if one_document else range(len(writers)), drift=0.45)
    assert adaptation.correct(np.array([2.0, -1.0]), ignoring).tolist() == [2, -1]
