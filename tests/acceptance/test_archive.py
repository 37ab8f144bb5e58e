import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from tests.pages import WRITERS, page, rot, save
from whosehand import Archive, Choice, Options
from whosehand.archive import job_scans
from whosehand.errors import NotFound, NotYet, TooLarge, UnusableInput, UsageError
from whosehand.records.entries import Region
from whosehand.synthetic.pages import blank_page, write_words


def decide(archive, action, **more):
    return archive.decide(Choice(action=action, person="reviewer", **more))


def test_every_page_has_a_row_and_the_account_adds_up(archive, scans, tmp_path):
    volume = save(tmp_path / "volume.tif", page(2, 4), blank_page(2), page(3, 4))
    rows = archive.identify([volume, scans / "asked/broken.png"])
    assert [(row.id, row.page, row.nearest) for row in rows] == [
        (f"{volume}#1", 1, "writer-b"),
        (f"{volume}#2", 2, None),
        (f"{volume}#3", 3, "writer-c"),
        (str(scans / "asked/broken.png"), 1, None),
    ]
    assert (sum(rows.job.account.values()), rows.job.account["too_little_writing"], rows.job.failures) == (4, 1, 1)


def test_the_same_bytes_are_not_read_again(archive, folder, scans, tmp_path):
    before = archive.identify(scans / "asked/writer-a.png")[0]
    for blob in (folder / "blobs").rglob("*"):
        if blob.is_file():
            rot(blob)  # any attempt to read it would fail
    copy = shutil.copy(scans / "asked/writer-a.png", tmp_path / "copy.png")
    after = archive.identify(copy)[0]
    assert (after.id, after.nearest, after.confidence) == (str(copy), "writer-a", before.confidence)
    assert "The same scan as" in archive.add(copy)[0].reason
    assert {problem.problem for problem in archive.check(deep=True)} == {"damaged scan"}


def test_a_verdict_does_not_depend_on_the_other_questions(archive, scans):
    alone = archive.identify(scans / "asked/writer-c.png")[0]
    among = archive.identify(scans / "asked")[-1]
    assert (alone.confidence, alone.candidates) == (among.confidence, among.candidates)


def test_a_good_copy_replaces_a_failed_one_in_the_export(archive, scans, tmp_path):
    scan = shutil.copy(scans / "asked/broken.png", tmp_path / "scan.png")
    assert archive.identify(scan)[0].verdict == "failed"
    shutil.copy(scans / "asked/writer-a.png", scan)
    archive.identify(scan)
    assert [row.nearest for row in archive.attributions()] == ["writer-a"]


def test_the_export_has_one_row_a_page_in_its_first_place_whatever_failed_before_or_after(archive, scans, tmp_path):
    volume = shutil.copy(scans / "asked/broken.png", tmp_path / "volume.tif")
    letter = shutil.copy(scans / "asked/writer-c.png", tmp_path / "letter.png")
    (listed := tmp_path / "list.csv").write_text("file\nvolume.tif\nletter.png\n")
    archive.identify(listed)
    save(volume, page(1, 3), page(2, 3))
    letter.unlink()
    archive.identify(listed)
    assert [(row.id, row.nearest) for row in archive.attributions()] == [
        (f"{volume}#1", "writer-a"),
        (str(letter), "writer-c"),
        (f"{volume}#2", "writer-b"),
    ]


def test_the_export_has_the_answer_of_a_rerun_and_the_columns_of_a_later_list(archive, scans, tmp_path):
    scan = scans / "asked/writer-a.png"
    first = archive.identify(scan).job
    (listed := tmp_path / "list.csv").write_text(f"file,folio\n{scan},1r\n")
    archive.add(listed)
    archive.identify()
    assert [row.columns for row in archive.attributions()] == [{"folio": "1r"}]
    again = archive.wait(archive.rerun(first.id))
    assert [(row.job, row.columns) for row in archive.attributions()] == [(again.id, {"folio": "1r"})]


def test_a_signed_page_that_changes_cannot_read_again_costs_that_page(archive, folder, scans):
    checksum = hashlib.sha256((scans / "known/writer-a/2.png").read_bytes()).hexdigest()
    next(folder.rglob(checksum)).unlink()
    rows = archive.changes()
    assert [row.hand for row in rows[:2]] == ["Hand A", None]
    assert rows.job.account == {"failed": 1, "read": 5}


def test_a_job_that_will_be_refused_stores_no_scan(scans, tmp_path, monkeypatch):
    with Archive(tmp_path) as archive:
        with pytest.raises(UnusableInput, match="no references"):
            archive.identify(scans / "asked")
        with pytest.raises(UsageError, match="two pages, not 6"):
            archive.compare(scans / "asked", scans / "known/writer-a/1.png")
        monkeypatch.setattr(job_scans, "MAX_JOB_ENTRIES", 4)
        with pytest.raises(TooLarge, match="limit of 4 a job"):
            archive.add(scans / "asked")
    assert not (tmp_path / "blobs").exists()


def test_more_words_than_the_method_takes_are_refused_before_a_job_is_made(scans, tmp_path):
    with Archive(tmp_path) as archive:
        with pytest.raises(UsageError, match="from 1 to 500"):
            archive.identify(scans / "asked", known=scans / "known", method="words", first_words=501)
        assert not archive.jobs()
    assert not (tmp_path / "blobs").exists()


def test_a_closed_archive_refuses_a_job_that_nothing_would_run(archive, scans):
    archive.close()
    with pytest.raises(UsageError, match="closed"):
        archive.add(scans / "asked/writer-a.png")


def test_another_method_signs_the_references_from_their_scans(archive, scans):
    whole = archive.identify(scans / "asked/writer-b.png", method="patterns")[0]
    with Archive(workers=1) as fresh:
        fanned = fresh.identify(scans / "asked/writer-b.png", scans / "known", method="patterns", batch_size=40)[0]
    assert whole.nearest == "writer-b"
    assert whole.candidates == fanned.candidates


def test_word_boxes_do_not_make_a_scan_another_page_and_new_ones_replace_the_old(tmp_path):
    def transcribed(folder, writer, seed, marked):
        written = write_words(writer, seed, text="quick brown foxes jump over lazy dogs")
        save(folder / "p.png", written.grey)
        strings = "".join(
            f'<String CONTENT="{text}" HPOS="{x}" VPOS="{y}" WIDTH="{w}" HEIGHT="{h}"/>'
            for text, (x, y, w, h) in written.words[marked]
        )
        (folder / "p.xml").write_text(
            '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Description><MeasurementUnit>pixel'
            "</MeasurementUnit><sourceImageInformation><fileName>p.png</fileName></sourceImageInformation>"
            f'</Description><Layout><Page WIDTH="1000" HEIGHT="{len(written.grey)}"><PrintSpace><TextBlock ID="b">'
            f"<TextLine>{strings}</TextLine></TextBlock></PrintSpace></Page></Layout></alto>"
        )
        return folder

    for writer in (1, 2):
        transcribed(tmp_path / f"known/writer-{writer}", writer, 1, slice(5))
    with Archive(workers=1) as archive:
        archive.enrol(tmp_path / "known", method="words")
        disjoint = archive.identify(transcribed(tmp_path / "asked", 2, 2, slice(5, None)), method="words")[0]
        shared = archive.identify(transcribed(tmp_path / "asked", 2, 2, slice(5)), method="words")[0]
        assert (disjoint.verdict, shared.nearest) == ("failed", "writer-2")
        assert archive.add(tmp_path / "asked")[0].key == shared.key


def test_one_scan_cannot_speak_for_two_writers(scans, tmp_path):
    known = shutil.copytree(scans / "known", tmp_path / "known")
    shutil.copy(known / "writer-a/1.png", known / "writer-b/3.png")
    with Archive(workers=1) as archive:
        rows = archive.identify(scans / "asked/writer-c.png", known)
    assert [page.id for page in rows.job.unused] == [str(known / "writer-a/1.png"), str(known / "writer-b/3.png")]
    assert rows.job.failures == 2


def test_references_that_are_all_blank_are_unusable(scans, tmp_path):
    save(tmp_path / "known/writer-a/1.png", blank_page(3))
    with Archive(workers=1) as archive, pytest.raises(UnusableInput, match="None of the known pages"):
        archive.identify(scans / "asked/writer-a.png", tmp_path / "known")


def test_an_archive_inside_the_scans_is_not_read_as_scans(scans, tmp_path):
    shutil.copy(scans / "asked/writer-a.png", tmp_path)
    (tmp_path / "list.csv").write_text("file\nwriter-a.png\n")
    with Archive(tmp_path / "archive", workers=1) as archive:
        archive.add(tmp_path)
        with Archive(workers=1) as other:
            plans = [each.dry_run("add", tmp_path / name) for each in (archive, other) for name in ("", "list.csv")]
    assert [plan.pages for plan in plans] == [1] * 4
    assert {file.source for plan in plans for file in plan.left_out} == {str(tmp_path / "list.csv")}


def test_a_cancelled_job_accounts_for_every_page_and_can_be_retried(archive, scans):
    job = archive.submit("identify", scans / "asked")
    with pytest.raises(NotYet):
        list(archive.rows(job))
    assert archive.submit("identify", scans / "asked").id == job.id
    assert archive.cancel(job.id).account == {"failed": 5}
    assert [row.verdict for row in archive.rows(job)] == ["failed"] * 5
    archive.retry(job.id)
    assert [row.nearest for row in archive.results(job)] == [None, None, *WRITERS]


def test_similar_searches_the_archive_for_a_page_or_a_region(archive, scans):
    asked = scans / "asked/writer-b.png"
    theirs = {str(scans / f"known/writer-b/{seed}.png") for seed in (1, 2)}
    assert {match.match_id for match in archive.similar(asked, top=2)} == theirs
    upper = archive.similar(asked, top=2, region=Region(x=0, y=0, width=1000, height=page(2, 3).shape[0] * 0.7))
    assert {match.match_id for match in upper} == theirs  # and not the page that it was cut from


def test_compare_takes_exactly_two_pages(archive, scans, tmp_path):
    a, b = scans / "known/writer-a/1.png", scans / "known/writer-c/1.png"
    assert (
        archive.compare(a, scans / "asked/writer-a.png").likelihood_ratio > 1 > archive.compare(a, b).likelihood_ratio
    )
    assert archive.compare(a, scans / "asked/blank.png").verdict == "too_little_writing"
    with pytest.raises(UnusableInput, match="hold 3"):
        archive.compare(a, save(tmp_path / "two.tif", page(1, 1), page(1, 2)))


def test_changes_knows_a_returning_hand_and_passes_over_blank_leaves(archive, tmp_path):
    leaves = [page(1, 1), page(1, 2), blank_page(1), page(1, 3), page(2, 1), page(2, 2), page(1, 4), page(1, 5)]
    rows = archive.changes(save(tmp_path / "volume.tif", *leaves))
    assert [row.hand and row.hand[-1] for row in rows] == ["A", "A", None, "A", "B", "B", "A", "A"]
    assert [row.page for row in rows if row.change] == [5, 7]


def test_hands_keep_their_names_and_decisions_when_pages_are_added(archive, scans):
    assert [row.hand for row in archive.group()] == [f"Hand {n}" for n in (1, 1, 2, 2, 3, 3)]
    decide(archive, "name", hands=["Hand 2"], writer="the clerk")
    merge = decide(archive, "merge", hands=["Hand 2", "Hand 3"])
    decide(archive, "split", pages=[str(scans / "known/writer-a/2.png")])
    added = archive.group(scans / "asked")
    assert [(row.hand, row.writer) for row in added[2:]] == [("Hand 1", None), *[("Hand 2", "the clerk")] * 2]
    assert [row.hand for row in added[:2]] == [None, None]
    archive.undo(merge.id, "reviewer")
    assert {hand.hand: hand.pages for hand in archive.hands()} == {"Hand 1": 2, "Hand 2": 3, "Hand 3": 3, "Hand 4": 1}


def test_a_decision_outlasts_a_rerun_by_another_method_and_can_be_undone(archive, scans):
    scan = scans / "asked/writer-a.png"
    machine = archive.identify(scan)[0]
    rejected = decide(archive, "reject", pages=[machine.id])
    again = archive.identify(scan, method="patterns")[0]
    assert (again.verdict, again.writer, again.decided_by, again.person) == ("unknown", None, "person", "reviewer")
    named = decide(archive, "name", pages=[machine.id], writer="writer-z")
    assert archive.identify(scan)[0].writer == "writer-z"
    assert [writer.writer for writer in archive.writers()] == list(WRITERS)  # naming alone makes no reference
    for decision in (named, rejected):
        assert archive.undo(decision.id, "second reviewer").undone_by == "second reviewer"
    assert next(archive.rows(machine.job)) == machine


def test_a_corrected_reference_stays_corrected_when_its_folder_is_enrolled_again(archive, scans):
    decide(archive, "name", pages=[str(scans / "known/writer-a/1.png")], writer="writer-z")
    assert "still stands" in archive.enrol(scans / "known")[0].reason
    assert [page.id for page in archive.references("writer-z")] == [str(scans / "known/writer-a/1.png")]


def test_audit_takes_one_file_under_two_ids_for_no_duplicate(archive, scans, tmp_path):
    (tmp_path / "list.csv").write_text(f"file,id,writer\n{scans / 'known/writer-a/1.png'},0012,writer-a\n")
    archive.enrol(tmp_path / "list.csv")
    assert [finding for finding in archive.audit() if finding.kind == "duplicate"] == []


def test_audit_finds_a_scan_enrolled_twice(archive, scans, tmp_path):
    archive.enrol(save(tmp_path / "more/writer-a/again.png", page(1, 1)).parents[1])
    assert [(f.kind, {f.id, f.other_id}) for f in archive.audit()] == [
        ("duplicate", {str(scans / "known/writer-a/1.png"), str(tmp_path / "more/writer-a/again.png")})
    ]


def test_remove_leaves_no_trace(archive, folder, tmp_path):
    scan = save(tmp_path / "confidential.png", page(1, 9))
    row = archive.identify(scan)[0]
    archive.similar(top=7)
    archive.similar(scan, region=Region(x=0, y=0, width=900, height=400))
    archive.group()
    decide(archive, "confirm", pages=[row.id], reference=True)
    with pytest.raises(NotFound):
        archive.remove(row.id, "no such page")
    assert len(archive.remove(row.id)) == 2  # the page and its region
    assert archive.check(deep=True) == []
    assert archive.job(row.job).account == {}
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert row.checksum not in file.name
        assert b"confidential" not in file.read_bytes()


def test_remove_finds_its_rows_by_index(archive, scans):
    asked, plans = archive.identify(scans / "asked"), []

    def explain(connection, cursor, statement, parameters, context, many):
        if statement.startswith("DELETE"):
            plans.extend(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters[0] if many else parameters))

    event.listen(Engine, "before_cursor_execute", explain)
    try:
        assert len(archive.remove(*(row.id for row in asked))) == 5
    finally:
        event.remove(Engine, "before_cursor_execute", explain)
    assert {step.split()[0] for *_, step in plans} & {"SEARCH", "SCAN"} == {"SEARCH"}


def test_check_finds_damage_in_a_part_of_the_catalogue_that_it_does_not_use(folder):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as database:
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'results'"
        (offset,) = database.execute(query).fetchone()
    with (folder / "catalogue.sqlite").open("r+b") as file:
        file.seek(offset)
        file.write(bytes(512))
    with Archive(folder) as archive:
        assert [problem.problem for problem in archive.check(deep=True)] == ["damaged catalogue"]


def test_a_dry_run_reports_and_stores_nothing(archive, scans, tmp_path):
    save(tmp_path / "in/volume.tif", page(1, 1), page(1, 2))
    for name in ("a.png", "b.png", "unlisted.png"):
        save(tmp_path / "in" / name, page(2, 7))
    (tmp_path / "in/list.csv").write_text("file\nvolume.tif\na.png\nb.png\ngone.png\n")
    plan = archive.dry_run("add", tmp_path / "in/list.csv", options=Options())
    assert plan.pages == 4
    assert plan.duplicates == ((str(tmp_path / "in/b.png"), str(tmp_path / "in/a.png")),)
    assert [file.source for file in plan.unusable] == [str(tmp_path / "in/gone.png")]
    assert [file.source for file in plan.left_out] == [str(tmp_path / "in/unlisted.png")]
    assert plan.seconds > 0
    assert len(archive.jobs()) == 1


def test_compare_takes_stored_pages_by_id_or_key(archive, scans, tmp_path):
    first, second = archive.add(save(tmp_path / "two.tif", page(1, 1), page(1, 2)))
    by_file = archive.compare(scans / "known/writer-a/1.png", scans / "known/writer-a/2.png")
    assert (
        archive.compare(first.id, second.key) == by_file == archive.compare(scans / "known/writer-a/1.png", second.id)
    )
    with pytest.raises(UnusableInput, match="MS 1 does not exist, as a file or as a stored page"):
        archive.compare(first.id, "MS 1")
    with pytest.raises(UnusableInput, match="MS 1 does not exist, as a file or as a stored page"):
        archive.dry_run("compare", [first.id, "MS 1"])
    assert archive.dry_run("compare", [first.id, scans / "known/writer-a/1.png"]).pages == 2
