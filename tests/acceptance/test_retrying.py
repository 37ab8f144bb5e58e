"""Retrying, rerunning and cancelling add answers, and change none. No task comes back for ever."""

import shutil
import tempfile
from types import SimpleNamespace

import pytest
from sqlalchemy import select, update

from tests.pages import page, rows, save, whosehand
from whosehand import Choice
from whosehand.archive.local import DirectArchive
from whosehand.blobs.folder import FolderStore
from whosehand.catalogue import members, schema, tasks
from whosehand.errors import NotYet, Unreachable, UsageError
from whosehand.pipeline.execute import Executor
from whosehand.records.entries import Region
from whosehand.stores import Stores


@pytest.fixture
def idle(folder):
    """The archive, with no workers but `work`."""
    with DirectArchive(
        Stores.in_folder(folder), SimpleNamespace(start=lambda job_id: None, close=lambda: None)
    ) as idle:
        yield idle


def work(archive, job, until=None):
    executor = Executor(archive.stores)
    while True:
        with archive.stores.catalogue.reading() as connection:
            ready = tasks.ready(connection, job.id, 1)
        if not ready or ready[0].step == until:
            return archive.job(job.id)
        executor.execute(ready[0].id)


@pytest.mark.parametrize("kind", ["identify", "add", "similar"])
def test_a_retry_fills_in_a_volume_that_failed_and_leaves_the_other_rows(idle, folder, scans, tmp_path, kind):
    volume = save(tmp_path / "volume.tif", page(1, 3), page(2, 3))
    job = idle.submit(kind, [volume, scans / "asked/writer-c.png"])
    blob = max((folder / "blobs").rglob("*/*/*"), key=lambda path: path.stat().st_size)
    shutil.move(blob, tmp_path / "away")
    failed, *finished = before = list(idle.rows(work(idle, job)))
    assert "gone from the store" in failed.reason

    idle.cancel(idle.retry(job.id).id)
    assert list(idle.rows(job)) == before

    shutil.move(tmp_path / "away", blob)
    idle.decide(Choice(action="withdraw", person="p", pages=[str(scans / "known/writer-a/1.png")]))
    assert work(idle, idle.retry(job.id)).failures == 0
    after = list(idle.rows(job))
    assert after[-len(finished) :] == finished
    assert list(dict.fromkeys(row.id for row in after)) == [f"{volume}#1", f"{volume}#2", finished[0].id]
    assert kind != "identify" or idle.attributions() == after


def test_a_job_with_nothing_to_take_up_is_asked_again_as_a_new_job(archive, folder, scans):
    first = archive.identify(scans / "asked/writer-a.png")
    done = whosehand("jobs", "retry", first.job.id, "--archive", folder, "--workers", 1, "--format", "csv")
    newest = archive.jobs()[0].id
    assert f"Job {first.job.id} keeps its rows. Job {newest} asks again." in done.stderr
    assert ([row["writer"] for row in rows(done)], list(archive.rows(first.job))) == (["writer-a"], first)


def test_a_reference_cannot_be_removed_while_a_job_compares_with_it(idle, scans):
    job, reference = idle.submit("identify", scans / "asked/writer-a.png"), str(scans / "known/writer-a/1.png")
    work(idle, job, until="score_pages")
    with pytest.raises(NotYet, match="still comparing"):
        idle.remove(reference)
    work(idle, job)
    assert len(idle.remove(reference)) == 1


@pytest.mark.parametrize("kind", ["identify", "similar"])
def test_a_damaged_signature_is_found_and_made_again(idle, scans, kind):
    def asked():
        job = work(idle, idle.submit(kind, scans / "asked/writer-a.png"))
        return [row.model_dump(exclude={"job", "date"}) for row in idle.rows(job)]

    before = asked()
    with idle.stores.catalogue.writing() as connection:
        for key, arrays in connection.execute(select(*schema.signatures.c["page_key", "arrays"]).limit(2)).all():
            flipped = arrays[:99] + bytes([arrays[99] ^ 1]) + arrays[100:]
            connection.execute(update(schema.signatures).filter_by(page_key=key).values(arrays=flipped))
    assert [problem.problem for problem in idle.check(deep=True)] == ["damaged signature"] * 2
    assert (asked(), idle.check(deep=True)) == (before, [])


@pytest.mark.parametrize(
    "region", [Region(x=1e308, y=0, width=1e308, height=1), Region(x=0, y=0, width=1, height=1, page_width=1e-308)]
)
def test_a_region_past_all_measure_is_refused_before_anything_is_sent(idle, scans, region):
    with pytest.raises(UsageError, match="past the limit"):
        idle.submit("identify", scans / "asked/writer-a.png", region=region)
    assert idle.check(tidy=True) == []


def test_a_job_ends_even_if_giving_up_fails_too(idle, scans, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("nothing of this job can be read")

    job = idle.submit("add", scans / "asked/writer-a.png")
    monkeypatch.setattr(members, "_select", fail)
    assert (work(idle, job).state, "nothing of this job" in idle.job(job.id).error) == ("crashed", True)


def test_trouble_with_one_scan_fails_its_page_but_an_outage_fails_none(idle, scans, monkeypatch, caplog):
    def refuse(*arguments):
        raise Unreachable(f"A scan cannot be fetched into {tempfile.gettempdir()}: No space left on device.")

    job = idle.submit("add", scans / "asked/writer-a.png")
    monkeypatch.setattr(FolderStore, "open", refuse)
    with monkeypatch.context() as outage:
        outage.setattr(FolderStore, "stamp", refuse)
        for _ in range(5):
            with pytest.raises(Unreachable):
                work(idle, job)
    with caplog.at_level("INFO"):
        (row,) = idle.rows(work(idle, job))
    assert (row.verdict, "No space left" in row.reason, "No space left" in caplog.text) == ("failed", True, True)
    assert "writer-a.png" not in caplog.text


def test_a_reference_that_was_removed_and_enrolled_again_is_compared_with_again(archive, scans):
    def answer():
        (row,) = archive.identify(scans / "asked/writer-a.png")
        return row.references, row.candidates

    before = answer()
    archive.remove(str(scans / "known/writer-a/1.png"))
    assert answer()[0] != before[0]
    archive.enrol(scans / "known")
    assert answer() == before
