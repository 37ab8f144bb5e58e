"""Archives that released versions made must open whole, though no signature in them is of today's models."""

import csv
import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.pages import whosehand
from whosehand import Archive, Client, Options
from whosehand.archive.reader import PageFilter
from whosehand.catalogue import signatures, tokens
from whosehand.methods.registry import method_for

RELEASED = sorted((Path(__file__).parent / "released").glob("*.zip"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.stem)
def folder(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "archive")
    return tmp_path / "archive"


@pytest.fixture
def said(folder):
    """What the release itself gave for this archive. See `make_archive.py`."""
    return json.loads((folder / "said.json").read_text(encoding="utf-8"))


def like(old, new):
    """`new`, without the fields that `old` lacks: a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: like(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [like(*pair) for pair in zip(old, new, strict=True)]
    return new


def assert_same(old, records):
    assert like(old, [record.model_dump(mode="json") for record in records]) == old


def as_shown_today(row, said, nothing=None):
    """A page that is itself a reference is now marked as one, in place of the machine's confidence."""
    if "confidence" in row and row["id"] in {page["id"] for page in said["references"]}:
        return row | {"confidence": nothing, "reason": f"{row['reason']} This page is itself a reference."}
    return row


def assert_history_is_whole(archive, said):
    ended = [job for job in said["jobs"] if job["state"] != "running"]
    assert [job.id for job in archive.jobs()][-len(said["jobs"]) :] == [job["id"] for job in said["jobs"]]
    assert_same(ended, [archive.job(job["id"]) for job in ended])
    for job_id, rows in said["rows"].items():
        assert_same([as_shown_today(row, said) for row in rows], archive.rows(job_id))
    for name in ("decisions", "writers", "references", "hands"):
        assert_same(said[name], getattr(archive, name)())
    assert archive.check(deep=True) == []


def assert_work_goes_on(archive, said):
    """Stopped jobs finish, and new answers come from new signatures of the stored scans, under the old decisions."""
    model = method_for(Options()).version
    stopped = [job["id"] for job in said["jobs"] if job["state"] == "running"]
    late = [row for job_id in stopped for row in archive.results(job_id) if row.id == "late.png"]
    assert [(row.nearest, row.model) for row in late] == [("writer-b", model)] * 2

    rows = {row.source: row for row in archive.identify() if row.region is None}
    assert {row.model for row in rows.values()} == {model}
    assert (rows["asked/a.png"].nearest, rows["asked/a.png"].decided_by) == ("writer-a", "machine")  # it was undone
    assert (rows["asked/stranger.png"].writer, rows["asked/stranger.png"].person) == ("writer-z", "tester")
    assert rows["words-asked.png"].writer != "writer-b"

    hands = {row.source: row for row in archive.group()}
    assert hands["known/writer-a/1.png"].writer == "writer-a"
    assert hands["asked/stranger.png"].hand == hands["known/writer-b/1.png"].hand
    assert hands["known/Çelebi/2.png"].hand != hands["known/Çelebi/1.png"].hand
    assert_same(said["decisions"], archive.decisions())
    assert_same(said["references"], archive.references())


def test_it_opens_whole_in_its_folder(folder, said):
    with Archive(folder, workers=1) as archive:
        assert_history_is_whole(archive, said)
        with archive.stores.catalogue.reading() as connection:
            assert tokens.find(connection, said["token"]).name == "fixture"
        archive.export(exported := io.BytesIO())
    new = {row["id"]: row for row in csv.DictReader(io.StringIO(exported.getvalue().decode("utf-8-sig")))}
    old = {row["id"]: as_shown_today(row, said, "") for row in csv.DictReader(io.StringIO(said["export"]))}
    old["asked/a.png"] |= {name: old["0012"][name] for name in ("job", "date")}  # one page has one latest answer
    assert like(old, new) == old


def test_the_review_pages_find_its_pages_and_count_its_verdicts_as_they_stand(folder):
    with Archive(folder, workers=1) as archive:
        reader = archive.reader
        assert reader.page_keys(PageFilter("ÇELEBI 02")) == [archive.lookup("known/Çelebi/2.png").key]
        assert reader.count_pages(PageFilter(document=archive.lookup("asked/stranger.png").key)) == 1
        for job in archive.jobs(kind="identify"):
            if job.state == "done":
                assert reader.outcomes(job) == Counter(row.verdict for row in archive.rows(job))


def test_work_goes_on_in_its_folder_and_the_old_signatures_can_be_cleared(folder, said):
    with Archive(folder, workers=1) as archive:
        with archive.stores.catalogue.reading() as connection:
            released = signatures.count_by_version(connection)
        assert_work_goes_on(archive, said)
        assert {row.model: row.signatures for row in archive.prune()} == released
        assert archive.prune() == []
        assert archive.identify().job.total == 0  # nothing had to be read again


def test_it_is_restored_whole_into_postgresql(deployment, folder, said):
    assert whosehand("restore", folder, env=deployment.environment).returncode == 0
    with Client(deployment.url, said["token"]) as client:
        assert_history_is_whole(client, said)
        assert_work_goes_on(client, said)
        assert client.prune()
