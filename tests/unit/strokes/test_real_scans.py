"""A quick guard on accuracy. tests/benchmarks/strokes_accuracy.py gives the full figures."""

import pytest

from tests.benchmarks import labelled
from tests.benchmarks.labelled import first_and_rest, named_rightly, pages_of, retrieval, signature_of
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.methods.strokes.collection import Collection
from whosehand.methods.strokes.method import Strokes


@pytest.mark.parametrize("change", [labelled.unchanged, labelled.smaller, labelled.two_lines])
def test_modern_writers_are_named_from_one_reference(data, change):
    references, questions = first_and_rest(pages_of(data / "iam")[:60])
    assert named_rightly(references, questions, change).sum() >= 29


def test_archive_writers_are_named_from_one_reference(data):
    references, questions = first_and_rest(pages_of(data / "archive")[:60])
    assert named_rightly(references, questions).mean() >= 0.92


def test_look_alikes_are_found_across_scripts(data):
    pages = sorted(pages_of(data / "icdar13-train"), key=lambda page: page.writer)[:200]
    collection = Collection([signature_of(page) for page in pages])
    top, precision = retrieval(collection, [page.writer for page in pages], rerank=True)
    assert top.mean() >= 0.99
    assert precision.mean() >= 0.97


def test_a_lone_writer_in_another_script_does_not_lend_their_name_to_strangers(data):
    method, pages = Strokes(), pages_of(data / "arabic")
    signatures = [sign(method, Page(labelled.read(page.path))) for page in pages]
    named = {True: [], False: []}
    for first in range(0, len(pages), 3):
        gallery = method.gallery([Reference(pages[first].writer, "", signatures[first])])
        for index in set(range(len(pages))) - {first}:
            named[pages[index].writer == pages[first].writer].append(gallery.rank([signatures[index]]).identified)
    assert sum(named[False]) <= 0.05 * len(named[False])
    assert sum(named[True]) >= 0.6 * len(named[True])
