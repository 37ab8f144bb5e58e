"""Neither a page, nor its regions, nor another copy of it is evidence for it."""

import shutil

import pytest
from PIL import Image

from tests.pages import page, save
from whosehand import Archive
from whosehand.errors import UnusableInput
from whosehand.records.entries import Region


def access_copy(master, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Image.open(master) as image:
        image.save(path, quality=80)
    return path


@pytest.fixture
def stranger(tmp_path):
    return save(tmp_path / "boxed/annotator/page.png", page(7, 1))


def test_a_page_is_not_named_for_a_box_that_was_cut_from_it(archive, stranger):
    alone = archive.identify(stranger)[0]
    box = Region(x=0, y=0, width=1000, height=0.7 * len(page(7, 1)))
    archive.wait(archive.submit("enrol", stranger.parents[1], region=box))
    (reference,) = archive.references("annotator")
    row = archive.identify(stranger)[0]
    assert (row.verdict, row.nearest) == ("unknown", alone.nearest)
    assert reference.key not in [candidate.reference for candidate in row.candidates]
    assert "set aside" in row.reason


def test_a_page_is_not_named_for_another_scan_of_it(archive, stranger, tmp_path):
    access_copy(stranger, tmp_path / "known/annotator/elsewhere.jpg")
    assert archive.enrol(tmp_path / "known")[0].verdict == "enrolled"
    assert archive.identify(stranger)[0].writer is None
    assert archive.identify(save(tmp_path / "other.png", page(7, 2)))[0].writer == "annotator"


def test_a_reference_gets_its_label_marked_as_such_and_no_confidence(archive, scans, tmp_path):
    scan = scans / "known/writer-a/1.png"
    (row,) = archive.identify(scan)
    assert (row.writer, row.is_reference, row.decided_by, row.confidence) == ("writer-a", True, "person", None)
    assert row.key not in [candidate.reference for candidate in row.candidates]
    (tmp_path / "known/lone").mkdir(parents=True)
    rows = archive.identify(shutil.copy(scan, tmp_path / "known/lone"), tmp_path / "known")
    assert ([(row.writer, row.nearest) for row in rows], rows.job.account) == ([("lone", None)], {"identified": 1})


@pytest.mark.parametrize(("method", "name"), [("strokes", "access.jpg"), ("patterns", "1.jpg")])
def test_copies_never_test_each_other(scans, tmp_path, method, name):
    for writer in ("writer-a", "writer-b"):
        access_copy(scans / f"known/{writer}/1.png", tmp_path / writer / name)
        shutil.copy(scans / f"known/{writer}/1.png", tmp_path / writer)
    with Archive(workers=1) as archive, pytest.raises(UnusableInput, match="2 of those given are copies"):
        archive.evaluate(tmp_path, method=method)


def test_evaluate_counts_a_page_and_its_box_once(archive, scans):
    before = archive.evaluate()
    archive.wait(archive.submit("enrol", scans / "known", region=Region(x=0, y=0, width=1000, height=600)))
    after = archive.evaluate()
    assert ([figure.pages for figure in after[:5]], len(after.job.unused)) == ([f.pages for f in before[:5]], 6)
    assert after.job.failures == 0
