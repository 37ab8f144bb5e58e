"""Passages and `find`, as a user meets them, on synthetic pages."""

import shutil

import numpy as np
import pytest

from tests.pages import WRITERS, page, rows, save, whosehand
from whosehand import Archive, Choice
from whosehand.errors import NotFound, UnusableInput, UsageError
from whosehand.records.entries import Region
from whosehand.synthetic.pages import write_page

SEAM = len(page(3, 5))


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    """A page by writer-c, with four lines by writer-b below it."""
    note = write_page(WRITERS["writer-b"], 5, lines=4)
    return str(save(tmp_path_factory.mktemp("annotated") / "annotated.png", np.vstack([page(3, 5), note])))


def decide(archive, action, name, **more):
    return archive.decide(Choice(action=action, pages=[name], person="reader", **more))


def test_each_passage_has_a_box_a_hand_and_a_verdict(archive, annotated, scans):
    text, note, other, blank, broken = found = archive.passages(
        [annotated, *(scans / "asked" / f"{name}.png" for name in ("writer-b", "blank", "broken"))]
    )
    assert [(row.passage, row.hand, row.writer) for row in (text, note, other)] == [
        (1, "Hand A", "writer-c"),
        (2, "Hand B", "writer-b"),
        (1, "Hand B", "writer-b"),
    ]
    assert text.y + text.height < SEAM + 60
    assert SEAM - 60 < note.y < SEAM + 150
    assert [(row.verdict, row.passage) for row in (blank, broken)] == [("too_little_writing", None), ("failed", None)]
    assert found.job.account == {"failed": 1, "read": 2, "too_little_writing": 1}


def test_without_references_there_is_no_verdict_until_a_person_gives_one(annotated):
    with Archive(workers=1) as archive:
        found = archive.passages(annotated)
        assert [(row.hand, row.verdict) for row in found] == [("Hand A", None), ("Hand B", None)]
        with pytest.raises(UnusableInput, match="No writer has been proposed"):
            decide(archive, "confirm", annotated, passage=2)
        assert len(archive.jobs()) == 1
        decide(archive, "name", found[1].key, writer="The censor")
        assert [(row.verdict, row.writer) for row in archive.rows(found.job)] == [
            (None, None),
            ("identified", "The censor"),
        ]


def test_a_passage_is_confirmed_enrolled_and_erased_like_a_page(archive, annotated):
    job = archive.passages(annotated).job
    with pytest.raises(NotFound, match="no passage 3"):
        decide(archive, "confirm", annotated, passage=3)
    confirmed = decide(archive, "confirm", annotated, passage=2, job=job.id, reference=True)
    text, note = archive.rows(job)
    assert (text.decided_by, note.decided_by, note.writer, note.is_reference) == ("machine", "person", "writer-b", True)
    assert f"{annotated}@{note.x},{note.y},{note.width},{note.height}" in [r.id for r in archive.references("writer-b")]
    assert archive.check(deep=True) == []
    archive.undo(confirmed.id, "reader")
    assert [row.decided_by for row in archive.rows(job)] == ["machine"] * 2
    archive.remove(annotated)
    assert (list(archive.rows(job)), archive.decisions(), archive.check(deep=True)) == ([], [], [])


def test_an_enrolled_passage_names_other_pages(annotated, scans):
    with Archive(workers=1) as archive:
        archive.passages(annotated)
        decide(archive, "name", annotated, passage=1, writer="clerk", reference=True)
        decide(archive, "name", annotated, passage=2, writer="censor", reference=True)
        asked = [scans / "asked" / f"writer-{letter}.png" for letter in "cb"]
        assert [row.nearest for row in archive.identify(asked)] == ["clerk", "censor"]


def test_find_gives_the_note_and_reads_no_scan(archive, folder, annotated):
    _, note = archive.passages(annotated)
    shutil.rmtree(folder / "blobs" / "scans")
    found = archive.find(writer="writer-b", top=20)
    assert (found[0].rank, found[0].id, found[0].box) == (1, annotated, note.box)
    assert [row.score for row in found] == sorted((row.score for row in found), reverse=True)
    assert len(found) == 6  # the two passages, and the other writers' four references


def test_find_leaves_out_the_sample_under_any_name(archive, annotated, scans, tmp_path):
    _, note = archive.passages(annotated)
    box = Region(x=note.x, y=note.y, width=note.width, height=note.height)
    found = archive.find(annotated, region=box, top=20)
    assert {row.id for row in found[:2]} == {row.id for row in archive.references("writer-b")}
    assert [row.passage for row in found if row.source == annotated] == [1]
    assert [row.source for row in archive.find(writer="writer-b", top=20)].count(annotated) == 2
    first, second = archive.references("writer-a")
    copy = save(tmp_path / "copy.tif", page(1, 1))
    assert first.id not in [row.id for row in archive.find(copy)]
    assert archive.find(second.key, top=1)[0].id in (first.id, str(copy))


def test_find_says_what_it_lacks(archive, scans):
    with pytest.raises(UsageError, match="one of the two"):
        archive.find()
    with pytest.raises(UnusableInput, match="no reference of Nobody"):
        archive.find(writer="Nobody")
    with pytest.raises(UnusableInput, match=r"no writing to search for.*blank"):
        archive.find(scans / "asked" / "blank.png")


def test_the_command_searches_the_scans_that_it_is_given(annotated, scans):
    asked = scans / "asked"
    among = [part for path in (annotated, asked / "writer-a.png", asked / "broken.png") for part in ("--in", path)]
    done = whosehand("find", asked / "writer-b.png", *among, "--top", 1, "--workers", 1, "--format", "csv")
    (row,) = rows(done)
    assert list(row) == ["rank", "id", "source", "page", "x", "y", "width", "height", "score"]
    assert (row["id"], int(row["y"]) > SEAM - 60) == (annotated, True)
    assert (done.returncode, "broken.png" in done.stderr) == (4, True)


def test_a_longer_addition_on_a_scribes_last_page_is_no_run(archive, scans, tmp_path):
    last = save(tmp_path / "last.png", np.vstack([write_page(3, 6, lines=9), write_page(2, 6, lines=12)]))
    *_, row = archive.changes([scans / "known" / "writer-c", last])
    assert (row.hand, row.change, row.second_hand) == ("Hand A", False, archive.passages(last)[0].box)


def test_a_pages_own_verdict_is_that_of_its_main_hand(tmp_path):
    texts = [write_page(4, 6, lines=9), write_page(5, 6, lines=5)]
    for writer, name in ((4, "clerk"), (5, "censor")):
        save(tmp_path / "known" / name / "1.png", page(writer, 1))
    with Archive(workers=1) as archive:
        asked = [save(tmp_path / "a.png", np.vstack(texts)), save(tmp_path / "b.png", texts[0])]
        mixed, alone = archive.identify(asked, tmp_path / "known")
        (place,) = archive.find(writer="censor", top=1)  # although `passages` never ran
    assert mixed.writer == "clerk"
    assert [each.score for each in mixed.candidates] == pytest.approx([c.score for c in alone.candidates], abs=0.04)
    assert (place.id, place.passage, place.y > len(texts[0]) - 30) == (mixed.id, 2, True)


def test_changes_says_where_in_a_page_the_next_hand_begins(archive, annotated, scans):
    volume = archive.changes([scans / "known" / "writer-c", annotated, scans / "known" / "writer-b"])
    assert [row.hand for row in volume] == ["Hand A"] * 3 + ["Hand B"] * 2
    assert [row.change_at is not None for row in volume] == [False, False, True, False, False]
    assert volume[2].change_at == volume[2].second_hand
    with_a_note = archive.changes([scans / "known" / "writer-a", annotated, scans / "known" / "writer-c"])[2]
    assert (with_a_note.change, with_a_note.second_hand, with_a_note.change_at) == (True, volume[2].second_hand, None)
