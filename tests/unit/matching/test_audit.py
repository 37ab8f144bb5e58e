import numpy as np

from tests.unit.matching.made_up import NETWORK, pages
from whosehand.matching.audit import find_doubts, observe
from whosehand.matching.shortlist import ByWriter, ManyCandidates

WRITERS = [writer for writer in range(8) for _ in range(3)]


def audit(references, labels):
    names = [f"writer-{label}" for label in range(max(labels) + 1)]
    return find_doubts(references, np.array(labels), names, NETWORK)


def test_sound_references_raise_no_doubt():
    assert audit(pages(WRITERS), WRITERS) == []
    assert audit(pages([0]), [0]) == []
    assert audit(pages([0] * 5), [0] * 5) == []


def test_a_page_filed_under_another_writer_is_doubted_and_no_other():
    (doubt,) = audit(pages([*WRITERS, 2]), [*WRITERS, 5])
    assert (doubt.kind, doubt.index, WRITERS[doubt.other]) == ("doubtful_label", 24, 2)
    assert "labelled writer-5, but it matches writer-2" in doubt.statement


def test_a_page_by_nobody_known_is_doubted():
    (doubt,) = audit(pages([*WRITERS, 99]), [*WRITERS, 5])
    assert (doubt.kind, doubt.index, doubt.other) == ("doubtful_label", 24, None)


def test_two_pages_under_one_name_that_do_not_match_are_doubted_once():
    (doubt,) = audit(pages([*WRITERS, 98, 99]), [*WRITERS, 8, 8])
    assert (doubt.kind, {doubt.index, doubt.other}) == ("doubtful_label", {24, 25})


def test_one_writer_under_two_names_is_one_finding():
    (doubt,) = audit(pages([*WRITERS, 2, 2]), [*WRITERS, 8, 8])
    assert doubt.kind == "same_writer"
    assert "writer-2 and writer-8" in doubt.statement


def test_one_writer_under_two_names_is_found_among_a_hundred_thousand(monkeypatch):
    references, labels = pages([*range(40), 2], script=0, drift=0.1), np.arange(41)
    many = ManyCandidates.among(references.__getitem__, ByWriter(labels))
    monkeypatch.setattr(many, "count", 100_000)
    near = np.argsort(-references.vectors @ references.vectors.T)
    assert observe(many, labels, near, near, NETWORK).lookalikes == [(2, 40), (40, 2)]


def test_one_writer_under_three_names_is_found():
    doubts = audit(pages([*WRITERS, 2, 2]), [*WRITERS, 8, 9])
    assert {doubt.kind for doubt in doubts} == {"same_writer"}
    assert all(any(name in doubt.statement for doubt in doubts) for name in ("writer-2", "writer-8", "writer-9"))


def test_a_second_scan_of_a_page_is_a_duplicate():
    references = pages(WRITERS)[[*range(24), 4]]
    references.vectors[24] += np.random.default_rng(0).normal(0, 0.01, references.vectors.shape[1])
    (doubt,) = audit(references, [*WRITERS, WRITERS[4]])
    assert (doubt.kind, doubt.index, doubt.other) == ("duplicate", 24, 4)
