"""Exports of every job about pages, and the names of hands in them. All pages are synthetic."""

import csv
import io
import json
import shutil

import pytest
from openpyxl import load_workbook

from tests.pages import rows, whosehand
from tests.serving import served
from whosehand import Archive, Choice, Client
from whosehand.errors import Conflict, NotFound, UnusableInput, UsageError
from whosehand.exports.formats import FORMATS, OF_HANDS
from whosehand.records.exported import EXPORTED_TYPES
from whosehand.records.rows import ROW_TYPES, PageRow

HUGO = "https://www.wikidata.org/entity/Q535"
LEAVES = {
    "1r": "known/writer-a/1.png",
    "1v": "asked/blank.png",
    "2r": "known/writer-a/2.png",
    "2v": "asked/broken.png",
    "3r": "known/writer-b/1.png",
    "3v": "known/writer-b/2.png",
}


@pytest.fixture(scope="module")
def prepared(scans, tmp_path_factory):
    """An archive in which one volume has been divided and grouped, and the ids of those jobs."""
    home = tmp_path_factory.mktemp("volume")
    lines = [f"{shutil.copy(scans / file, home / f'{leaf}.png').name},{leaf},0012" for leaf, file in LEAVES.items()]
    (home / "volume.csv").write_text("\n".join(["file,id,shelfmark", *lines]))
    with Archive(home / "archive", workers=1) as archive:
        return home, {kind: getattr(archive, kind)(home / "volume.csv").job.id for kind in ("changes", "group", "add")}


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared[0] / "archive", tmp_path / "archive")


@pytest.fixture
def jobs(prepared):
    return prepared[1]


def decide(archive, action, **more):
    return archive.decide(Choice.checked(action=action, person="reviewer", **more))


def file_of(archive, format, job=None):
    archive.export(file := io.BytesIO(), format, job)
    return file.getvalue()


def table(archive, job=None):
    return {row["id"]: row for row in csv.DictReader(io.StringIO(file_of(archive, "csv", job).decode()))}


def cells(row, names):
    return tuple(row[name] for name in names.split())


def names(archive):
    return [writer.writer for writer in archive.writers(unenrolled=True)]


def test_every_kind_with_rows_about_pages_is_exported():
    assert set(EXPORTED_TYPES) == {kind for kind, row in ROW_TYPES.items() if issubclass(row, PageRow)}


def test_each_job_comes_out_in_every_format_with_provenance_and_the_users_columns(archive, prepared, jobs):
    similar = archive.similar(prepared[0] / "volume.csv", top=1).job.id
    for job in (*jobs.values(), similar):
        found = table(archive, job)
        assert list(found) == list(LEAVES)
        for row in found.values():
            assert cells(row, "shelfmark job model decided_by") == ("0012", job, archive.job(job).model, "machine")
            assert len(row["checksum"]) == 64
        assert [json.loads(line)["id"] for line in file_of(archive, "jsonl", job).splitlines()] == list(LEAVES)
        assert [row[0] for row in load_workbook(io.BytesIO(file_of(archive, "xlsx", job))).active.values][1:] == [
            *LEAVES
        ]
        assert [note["label"]["none"][0] for note in json.loads(file_of(archive, "iiif", job))["items"]] == [*LEAVES]
    compared = archive.results(archive.submit("compare", [prepared[0] / "1r.png", prepared[0] / "2r.png"])).job
    with pytest.raises(UnusableInput, match="not about single pages"):
        table(archive, compared)


def test_naming_and_merging_hands_reaches_the_file(archive, jobs):
    first, second = (table(archive, jobs["group"])[leaf]["hand"] for leaf in ("1r", "3r"))
    decide(archive, "name", hands=[second], writer="Hugo", note="Signed on 3v")
    decide(archive, "authority", writer="Hugo", authority=HUGO)
    found = table(archive, jobs["group"])
    assert cells(found["3v"], "hand writer authority decided_by person") == (second, "Hugo", HUGO, "person", "reviewer")
    assert cells(found["1r"], "hand writer decided_by") == (first, "", "machine")
    archive.decide(Choice(action="merge", hands=[first, second], person="another"))
    found = table(archive, jobs["group"])["1r"]
    assert cells(found, "hand writer person decision_note") == (first, "Hugo", "reviewer", "Signed on 3v")
    whole = table(archive)
    assert list(whole) == ["1r", "2r", "3r", "3v"]
    assert cells(whole["1r"], "hand hand_writer hand_authority hand_person") == (first, "Hugo", HUGO, "reviewer")
    assert cells(whole["1r"], "verdict writer shelfmark") == ("unknown", "", "0012")
    assert archive.attributions() == []
    decide(archive, "name", pages=["3r"], writer="Zola")
    assert cells(table(archive)["3r"], "writer hand_writer") == ("Zola", "Hugo")


def test_a_volumes_hand_keeps_its_name_through_reruns_renaming_and_other_letters(archive, folder, prepared, jobs):
    done = whosehand("decide", "name", "--hand", "Hand B", "--writer", "Hugo", "--archive", folder, "--format", "csv")
    assert rows(done)[0]["job"] == jobs["changes"]
    assert [row.writer for row in archive.rows(jobs["changes"])] == [None] * 4 + ["Hugo"] * 2
    assert cells(table(archive)["3r"], "hand hand_writer") == (f"Hand B of {jobs['changes']}", "Hugo")
    renaming = decide(archive, "rename", writer="Hugo", to="Victor Hugo")
    decide(archive, "authority", writer="Victor Hugo", authority=HUGO)
    assert names(archive) == ["Victor Hugo"]
    part = archive.changes([prepared[0] / "3r.png", prepared[0] / "3v.png"]).job.id
    for row in table(archive, part).values():
        assert cells(row, "hand writer authority decided_by") == ("Hand A", "Victor Hugo", HUGO, "person")
    with pytest.raises(UsageError, match="different pages"):
        decide(archive, "name", hands=["Hand A"], writer="Zola")
    archive.undo(renaming.id, "reviewer")
    assert names(archive) == ["Hugo"]
    archive.remove("3r", "3v")
    assert (names(archive), archive.check()) == ([], [])


def test_a_volumes_hand_is_named_on_what_was_seen_and_the_name_can_be_undone(archive, jobs):
    volume = {"hands": ["Hand A"], "job": jobs["changes"]}
    decide(archive, "name", writer="Hugo", seen="", **volume)
    with pytest.raises(Conflict, match="now named Hugo"):
        decide(archive, "name", writer="Zola", seen="", **volume)
    second = decide(archive, "name", writer="Zola", seen=archive.hands(jobs["changes"])[0].revision, **volume)
    assert (second.overrules, names(archive)) == ("Hugo", ["Zola"])
    archive.undo(second.id, "reviewer")
    listed = [(hand.hand, hand.writer, hand.pages) for hand in archive.hands(jobs["changes"])]
    assert (listed, names(archive)) == ([("Hand A", "Hugo", 2), ("Hand B", None, 2)], ["Hugo"])
    assert not any(hand.writer for hand in archive.hands())
    with pytest.raises(NotFound, match="no hand called Hand Z"):
        decide(archive, "name", writer="Zola", hands=["Hand Z"], job=jobs["changes"])
    with pytest.raises(UnusableInput, match="Only a changes job"):
        archive.hands(jobs["group"])


def test_a_service_gives_the_same_files(archive, folder, jobs):
    with served(folder) as service, Client(service.url, service.token) as client:
        decide(client, "name", hands=["Hand A"], job=jobs["changes"], writer="Hugo")
        assert client.hands(jobs["changes"]) == archive.hands(jobs["changes"])
        for job in (*jobs.values(), None):
            skipped = {"xlsx", *OF_HANDS} if job == jobs["add"] else {"xlsx"}  # a workbook holds the time of its making
            for format in FORMATS.keys() - skipped:
                assert file_of(client, format, job) == file_of(archive, format, job)
        assert rows(whosehand("export", jobs["changes"], env=service.env))[0]["writer"] == "Hugo"
        assert 'scribe="Hugo"' in whosehand("export", jobs["changes"], "--format", "tei", env=service.env).stdout
