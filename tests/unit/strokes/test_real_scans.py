"""Quick guards on accuracy. The benchmarks naming, questions and strokes_accuracy give the full figures."""

import numpy as np
import pytest

from tests.benchmarks import labelled, naming
from tests.benchmarks.labelled import first_and_rest, nearest_is_right, pages_of, retrieval
from tests.benchmarks.questions import adjusted_rand_index
from tests.benchmarks.signed_sets import Sets, by_writer
from whosehand.methods.protocol import Reference
from whosehand.methods.strokes import questions
from whosehand.methods.strokes.collection import Collection
from whosehand.methods.strokes.method import Strokes


@pytest.fixture(scope="module")
def sets(data):
    return Sets()


def signatures(pages):
    return [page.signature for page in pages]


@pytest.mark.parametrize("change", [labelled.unchanged, labelled.smaller, labelled.two_lines])
def test_a_modern_writer_is_nearest_from_one_reference(data, change):
    references, asked = first_and_rest(pages_of(data / "iam")[:60])
    assert nearest_is_right(references, asked, change).sum() >= 29


def test_modern_writers_are_named_and_strangers_are_not(data):
    pages = [Reference(page.writer, page.document, labelled.signature_of(page)) for page in pages_of(data / "iam")[:60]]
    found = naming.rates(naming.answers(pages[:40:2], pages[1::2]))
    assert found.named >= 0.95
    assert found.misnamed == found.strangers_named == 0


def test_archive_writers_are_named_and_strangers_are_not(sets):
    found = naming.full_gallery(list(naming.enrolled_and_asked(sets.load("archive"))))
    assert found.nearest >= 0.95
    assert found.named >= 0.84
    assert found.misnamed == 0
    assert found.strangers_named <= 0.04


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_few_archive_writers_do_not_lend_their_names_to_strangers(sets, size):
    found = naming.small_galleries(list(naming.enrolled_and_asked(sets.load("archive"))), size)
    assert found.named >= 0.8
    assert found.strangers_named <= 0.01


def test_a_writer_is_named_in_his_letters_of_other_years(sets):
    first, *letters = by_writer(sets.load("years"))["berlioz"]
    rivals = [own[0] for own in by_writer(sets.load("archive")).values()]
    found = naming.rates(
        naming.answers([first, *rivals], [page for page in letters if page.document != first.document])
    )
    assert (found.asked[0], found.nearest) == (10, 1)
    assert found.named >= 0.7


def test_single_lines_in_another_script_are_named_among_many_writers(sets):
    found = naming.full_gallery(list(naming.enrolled_and_asked(sets.load("arabic-lines"), first_document=True)))
    assert found.named >= 0.6
    assert found.misnamed == 0
    assert found.strangers_named <= 0.03


def test_one_page_of_a_bound_volume_names_its_scribe_and_not_his_fellows(sets):
    found = naming.only_f10r(sets.load("volume"))
    assert found.asked == (39, 21)
    assert round(39 * found.named) >= 36
    assert round(21 * found.strangers_named) <= 1


def test_a_page_for_each_scribe_of_a_volume_names_nobody_wrongly(sets):
    each = list(naming.a_page_for_each_scribe(sets.load("volume"), 10))
    assert np.mean([found.nearest for found in each]) >= 0.95
    assert not any(found.misnamed for found in each)


def test_the_three_changes_of_hand_in_a_volume_are_found(sets):
    volume = sets.readable("volume")
    changes = np.flatnonzero(np.diff(questions.runs(signatures(volume)).hands)) + 1
    found = {volume[page].name.removeprefix("scans/f").removesuffix(".jpg") for page in changes}
    assert len(volume) == 63
    assert all(found & true for true in ({"22r", "22v"}, {"28v"}, {"30r", "30v"}))
    assert len(found) <= 4


def test_the_scribes_of_a_volume_are_grouped_apart(sets):
    pages = [page for own in by_writer(sets.readable("volume")).values() for page in own]
    assert adjusted_rand_index([page.writer for page in pages], questions.group(signatures(pages))) >= 0.95


def test_one_writer_in_pencil_and_in_ink_is_one_hand(sets):
    assert not questions.runs(signatures(by_writer(sets.readable("archive"))["zola"])).hands.any()


def test_look_alikes_are_found_across_scripts(data):
    pages = sorted(pages_of(data / "icdar13-train"), key=lambda page: page.writer)[:200]
    collection = Collection([labelled.signature_of(page) for page in pages])
    top, precision = retrieval(collection, [page.writer for page in pages], rerank=True)
    assert top.mean() >= 0.99
    assert precision.mean() >= 0.97


def test_a_lone_writer_in_another_script_does_not_lend_their_name_to_strangers(sets):
    pages, named = sets.load("arabic"), {True: [], False: []}
    for first in pages[::3]:
        gallery = Strokes().gallery([first])
        for page in pages:
            if page is not first:
                named[page.writer == first.writer].append(gallery.rank([page.signature]).identified)
    assert sum(named[False]) <= 0.05 * len(named[False])
    assert sum(named[True]) >= 0.6 * len(named[True])
