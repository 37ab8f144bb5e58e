"""What the faults of 0.1.0 could leave in an archive is mended as it is migrated."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from whosehand import Archive


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "released/0.1.0.zip", tmp_path)
    return tmp_path


def spoil(folder, *statements):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as database, database:
        for statement in statements:
            assert database.execute(statement).rowcount


def test_a_job_whose_page_got_too_long_an_id_can_be_cancelled_and_the_page_removed(folder):
    lengthen = "SET entry = json_set(entry, '$.id', printf('%.32800c', 'x')) WHERE entry LIKE '%late.png%'"
    spoil(folder, f"UPDATE pages {lengthen}", f"UPDATE members {lengthen}")
    with Archive(folder) as archive:
        assert {archive.cancel(job.id).state for job in archive.jobs() if job.state == "running"} == {"cancelled"}
        archive.export(io.BytesIO(), "iiif")
        assert archive.remove("late.png")


def test_pages_that_a_cancelled_retry_left_without_a_latest_answer_get_theirs_back(folder, tmp_path_factory):
    def queue_and_export(folder):
        with Archive(folder) as archive:
            return archive.reader.queue_length(99), archive.attributions()

    whole = queue_and_export(shutil.copytree(folder, tmp_path_factory.mktemp("whole"), dirs_exist_ok=True))
    spoil(folder, "UPDATE pages SET answer_job = NULL, answer_position = NULL, doubt = NULL")
    assert whole[0] > 0
    assert queue_and_export(folder) == whole
