"""Real processes, killed at work."""

import signal
import subprocess
import sys
import time

import psutil
import pytest
from filelock import FileLock

from tests.pages import COMMAND, page, rows, save, whosehand
from whosehand import Archive

POISON = """
import os, sys
if "whosehand.pipeline.pool_process" in sys.orig_argv:
    from whosehand.methods.strokes.method import Strokes
    sign = Strokes.sign
    Strokes.sign = lambda self, page: {} if page.grey.shape[1] == 777 else sign(self, page)
"""


@pytest.fixture(scope="module")
def batch(scans, tmp_path_factory):
    """The arguments of a batch, and its rows when nothing disturbs it."""
    folder = tmp_path_factory.mktemp("batch")
    for seed in range(10, 50):
        save(folder / f"{seed}.jpg", page(1 + seed % 3, seed))
    arguments = ["identify", folder, "--known", scans / "known", "--format", "csv"]
    return arguments, whosehand(*arguments).stdout


def start_and_wait_for_work(arguments, folder):
    with Archive(folder) as onlooker:
        process = subprocess.Popen([*COMMAND, *arguments, "--archive", folder], stdout=subprocess.PIPE, text=True)
        while not any(job.done >= 3 for job in onlooker.jobs()):
            assert process.poll() is None
            time.sleep(0.01)
    return process


@pytest.mark.parametrize(("blow", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_and_leaves_no_process(batch, tmp_path, blow, code):
    arguments, undisturbed = batch
    with start_and_wait_for_work(arguments, tmp_path) as process:
        children = psutil.Process(process.pid).children()
        process.send_signal(blow)
        assert process.wait() == code
    while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
        time.sleep(0.05)
    assert whosehand(*arguments, "--archive", tmp_path).stdout == undisturbed
    with Archive(tmp_path) as archive:
        assert [job.state for job in archive.jobs()] == ["done"]


def test_a_killed_worker_costs_nothing(batch, tmp_path):
    arguments, undisturbed = batch
    with start_and_wait_for_work(arguments, tmp_path) as process:
        for child in psutil.Process(process.pid).children():
            child.kill()
        assert process.communicate()[0] == undisturbed


@pytest.mark.parametrize(
    ("death", "said"), [("os.abort()", "died"), ("os._exit(1)", "died"), ("bytearray(2**60)", "out of memory")]
)
def test_a_page_that_always_kills_its_worker_costs_that_page(scans, tmp_path, death, said):
    (tmp_path / "sitecustomize.py").write_text(POISON.format(death))
    volume = save(tmp_path / "volume.tif", page(1, 3), page(2, 3)[:, :777], page(3, 3))
    arguments = "identify", volume, "--known", scans / "known", "--archive", tmp_path / "archive", "--format", "csv"
    done = whosehand(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 4
    assert [row["nearest"] for row in rows(done)] == ["writer-a", "", "writer-c"]
    assert said in rows(done)[1]["reason"]
    assert [row["nearest"] for row in rows(whosehand(*arguments))] == ["writer-a", "writer-b", "writer-c"]


def test_workers_that_die_on_starting_end_the_command(scans, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(POISON.partition("    from")[0] + "    os.kill(os.getpid(), 9)")
    done = whosehand("add", scans / "asked/writer-a.png", env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, done.stdout) == (1, "")
    assert "workers die" in done.stderr


def test_a_worker_that_cannot_be_started_ends_the_wait(scans, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    with Archive(workers=1) as archive, pytest.raises(FileNotFoundError):
        archive.add(scans / "asked/writer-a.png")


def test_a_job_that_has_ended_is_let_go_while_another_is_still_at_work(scans, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(POISON.format("__import__('time').sleep(600)"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Archive(tmp_path / "archive", workers=2) as archive:
        slow = archive.submit("add", save(tmp_path / "slow.png", page(2, 3)[:, :777]))
        quick = archive.add(scans / "asked/writer-a.png").job
        with FileLock(tmp_path / "archive/locks" / quick.id, timeout=60):
            assert archive.job(slow.id).state == "running"
