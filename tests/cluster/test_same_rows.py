"""A command gives the same rows one-shot, with `--archive` and with `--server`."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.pages import PASSAGE, comparable, lay_out, whosehand
from tests.planted import entry_of, hands_of, plant, signatures
from tests.servers import eventually
from whosehand import Archive, Choice
from whosehand.records.jobs import Request
from whosehand.settings import IN_MEMORY


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("scans"), PASSAGE)


def in_all_three(deployment, folder, *arguments):
    """The exit code and the rows, once they are seen to agree."""

    def run(place):
        done = whosehand(*arguments, *place, "--format", "json", env={"WHOSEHAND_TOKEN": deployment.token})
        assert done.stdout, done.stderr
        return done.returncode, [row | {"job": None, "date": None} for row in json.loads(done.stdout)]

    places = ["--workers", "1"], ["--workers", "1", "--archive", folder / "archive"], ["--server", deployment.url]
    with ThreadPoolExecutor() as pool:
        one_shot, kept, served = pool.map(run, places)
    assert kept == one_shot
    assert served == one_shot
    return one_shot


@pytest.mark.parametrize("method", ["strokes", "patterns", "words"])
def test_identify(deployment, scans, tmp_path, method):
    arguments = "identify", scans / "asked", "--known", scans / "known", "--method", method
    code, rows = in_all_three(deployment, tmp_path, *arguments)
    assert code == 4
    assert [row["verdict"] for row in rows[:2]] == ["too_little_writing", "failed"]
    assert [bool(row["nearest"]) for row in rows[2:]] == [True] * 3


def test_identify_on_awkward_scans(deployment, data, scans, tmp_path):
    files = sorted(path for path in (data / "awkward").iterdir() if path.suffix != ".csv")
    _, rows = in_all_three(deployment, tmp_path, "identify", *files, "--known", scans / "known")
    assert {row["source"] for row in rows if row["verdict"] != "failed"} == set(map(str, files))


def test_the_other_questions(deployment, scans):
    def ask(archive):
        known, a, b = scans / "known", scans / "asked" / "writer-a.png", scans / "asked" / "writer-b.png"
        answers = [archive.enrol(known), archive.add(scans / "asked"), archive.similar(top=3), archive.group()]
        answers += [archive.changes(known), [archive.compare(a, b)], archive.evaluate(), archive.audit()]
        answers += [archive.passages([a, b]), archive.find(a, top=3), archive.find(among=[a, b], writer="writer-b")]
        return [comparable(rows) for rows in (*answers, archive.references(), archive.hands())]

    with Archive(workers=1) as local:
        assert ask(deployment.client) == ask(local)


def test_a_named_volume_is_exported_alike(deployment, scans):
    def ask(archive):
        volume = archive.changes([scans / "known" / "writer-a", scans / "known" / "writer-b"])
        archive.decide(Choice(action="name", hands=["Hand A"], job=volume.job.id, writer="Hugo", person="reviewer"))
        archive.export(file := io.BytesIO(), "jsonl", volume.job, writer="Hugo")
        archive.export(whole := io.BytesIO(), "tei")
        assert b'scribe="Hugo"' in whole.getvalue()
        assert archive.lookup(volume[0].id).hand_writer == "Hugo"
        assert "Hugo" in [writer.writer for writer in archive.writers(unenrolled=True)]
        return [json.loads(line) | {"job": None, "date": None} for line in file.getvalue().splitlines()]

    with Archive(workers=1) as local:
        assert ask(deployment.client) == ask(local) != []


def test_questions_that_are_answered_from_the_shards(deployment, tmp_path):
    def ask(archive, stores):
        plant(stores.catalogue, signatures(hands_of(IN_MEMORY + 1)))
        jobs = [archive.start(Request(kind="find", scans=[entry_of(0)])), archive.start(Request(kind="group"))]
        return [comparable(archive.results(job)) for job in jobs]

    with Archive(tmp_path, workers=1) as local:
        assert ask(deployment.client, deployment.stores) == ask(local, local.stores)
    eventually(lambda: all(f"step={step}" in deployment.log() for step in ("search_passages", "join_groups")))
