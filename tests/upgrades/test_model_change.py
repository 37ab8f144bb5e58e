"""Workers with different models, side by side or one after the other, never mix their signatures."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.pages import page, save
from whosehand import Archive, Options
from whosehand.archive.local import DirectArchive
from whosehand.catalogue import signatures, tasks
from whosehand.errors import Unreachable
from whosehand.methods import versions
from whosehand.methods.registry import method_for
from whosehand.pipeline import job_model, scoring
from whosehand.pipeline.execute import Executor
from whosehand.settings import MAX_ATTEMPTS
from whosehand.stores import Stores

STROKES = Options()
IN_BATCHES = Options(method="patterns", batch_size=60)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for writer in (1, 2):
        save(folder / "known" / f"writer-{writer}" / "1.png", page(writer, 1))
        save(folder / "asked" / f"{writer}.png", page(writer, 3))
    return folder


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """An archive whose tasks are run by the test alone, and scored one page at a time."""
    monkeypatch.setattr(scoring, "_QUESTIONS_PER_TASK", 1)
    stores = Stores.in_folder(tmp_path, durable=False)
    stores.catalogue.migrate()
    with DirectArchive(stores, SimpleNamespace(start=lambda job_id: None, close=lambda: None)) as archive:
        yield archive


@contextmanager
def older_release():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(versions, "PAGE_REVISION", 0)
        yield


def work(archive, job, until=None, most=1000):
    """Run a job's tasks as a new worker process would, stopping before the first of the step `until`."""
    worker = Executor(archive.stores)
    for _ in range(most):
        with archive.stores.catalogue.reading() as connection:
            ready = tasks.ready(connection, job.id, 1)
        if not ready or ready[0].step == until:
            assert bool(ready) == bool(until)
            return
        worker.execute(ready[0].id)


def begin(archive, pages, options, until):
    job = archive.submit("identify", pages / "asked", pages / "known", options)
    with older_release():
        work(archive, job, until)
        return job, method_for(options).version


@pytest.mark.parametrize(
    ("options", "step"),
    [(STROKES, "answer_job"), (STROKES, "score_pages"), (IN_BATCHES, "describe_batch"), (IN_BATCHES, "combine_page")],
)
def test_a_job_whose_workers_have_gone_is_started_over_with_the_new_model(archive, pages, options, step, monkeypatch):
    job, old = begin(archive, pages, options, step)
    assert archive.job(job.id).model == old
    monkeypatch.setattr(job_model, "MODEL_PATIENCE_SECONDS", 0)
    work(archive, job, most=1)
    with archive.stores.catalogue.reading() as connection:
        assert {task.step for task in tasks.ready(connection, job.id, 99)} <= {"read_scan", "answer_job"}
    work(archive, job)
    rows, new = archive.results(job), method_for(options).version
    assert [(row.nearest, row.model) for row in rows] == [("writer-1", new), ("writer-2", new)]
    assert (rows.job.model, rows.job.done, rows.job.total, rows.job.failures) == (new, 4, 4, 0)


def test_a_job_is_left_to_the_workers_that_have_its_model(archive, pages):
    job, old = begin(archive, pages, STROKES, "score_pages")
    for _ in range(MAX_ATTEMPTS + 2):  # being turned away must not use up a task's attempts
        with pytest.raises(Unreachable, match=f"being done with the model {old}"):
            work(archive, job)
    assert archive.prune() == []
    with older_release():
        work(archive, job)
    assert [(row.nearest, row.model) for row in archive.results(job)] == [("writer-1", old), ("writer-2", old)]
    with archive.stores.catalogue.reading() as connection:
        assert signatures.count_by_version(connection) == {old: 4}
    assert [(each.model, each.signatures) for each in archive.prune()] == [(old, 4)]


def test_a_long_task_keeps_a_job_with_its_model(archive, pages, monkeypatch):
    job, _ = begin(archive, pages, STROKES, "score_pages")
    monkeypatch.setattr(job_model, "MODEL_PATIENCE_SECONDS", 0)
    with archive.stores.catalogue.writing() as connection:
        tasks.claim(connection, tasks.ready(connection, job.id, 1)[0].id)
    with pytest.raises(Unreachable, match="being done with the model"):
        work(archive, job)


def test_a_folder_resumes_at_once_after_an_upgrade_and_keeps_its_finished_rows(archive, pages, tmp_path):
    job, old = begin(archive, pages, STROKES, "score_pages")
    with older_release():
        work(archive, job, most=1)
    with Archive(tmp_path, workers=1) as upgraded:
        rows = upgraded.results(job)
    assert [(row.nearest, row.model) for row in rows] == [("writer-1", old), ("writer-2", rows.job.model)]
    assert rows.job.model == method_for(STROKES).version
    assert sum(rows.job.account.values()) == 2
