"""A quick guard on accuracy. tests/benchmarks/strokes_accuracy.py gives the full figures."""

import pytest

from tests.benchmarks import labelled
from tests.benchmarks.labelled import first_and_rest, named_rightly, pages_of, retrieval, signature_of
from whosehand.methods.strokes.collection import Collection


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
