"""`whosehand up`: the whole service without Docker."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.cluster.up import programs, up
from tests.pages import COMMAND, comparable, whosehand
from tests.servers import eventually, program
from whosehand import Archive, Client
from whosehand.errors import Unreachable
from whosehand_services.supervision import installation
from whosehand_services.supervision.probes import bound


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("up") / "100% of Ōe's data?"


@pytest.fixture(scope="module")
def service(folder):
    with up(folder, "--workers", 2) as running, Client(running.url, running.token) as running.client:
        yield running


def living(groups):
    """The processes in these process groups, whoever their parents now are."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if os.getpgid(process.pid) in groups and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def groups_under(process):
    return {os.getpgid(child.pid) for child in process.children(recursive=True)}


def test_its_servers_descend_from_it_and_listen_on_loopback_only(service):
    counts = {name: len(each) for name, each in programs(service.process).items()}
    assert counts == {"worker": 2, "serve": 1, "flower": 1, "minio": 1, "redis-server": 1}
    sockets = [each for child in service.process.children(recursive=True) for each in child.net_connections()]
    addresses = {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}
    assert {address.ip for address in addresses} <= {"127.0.0.1", "::1"}
    assert len({address.port for address in addresses}) == 4


def test_its_secrets_are_private(service, folder):
    passwords = [value for value in json.loads((folder / "run/state.json").read_text()).values() if type(value) is str]
    commands = str([child.cmdline() for child in service.process.children(recursive=True)])
    assert len(set(passwords)) == 3
    assert not any(secret in commands for secret in (*passwords, service.token))
    for path in (folder, *folder.rglob("*")):
        if ".minio.sys" not in path.parts:
            assert path.stat().st_mode & 0o077 == 0, path
            assert path.is_dir() or service.token.encode() not in path.read_bytes(), path


def test_its_settings_file_opens_the_catalogue(service, folder):
    script = f". {shlex.quote(str(folder / 'settings.env'))}; {shlex.join(COMMAND)} tokens create reader --read-only"
    with Client(service.url, subprocess.check_output(script, shell=True, text=True)) as reader:
        assert reader.writers() == service.client.writers()


def test_a_folder_or_port_that_is_taken_is_refused(service, folder, tmp_path):
    Archive(tmp_path / "archive").close()
    with bound() as taken:
        for arguments, said in (
            ([folder], "Another `whosehand up`"),
            ([tmp_path / "archive"], "is an archive folder"),
            ([tmp_path / "new", "--port", taken.getsockname()[1]], "Try another --port"),
        ):
            done = whosehand("up", "--data", *arguments)
            assert (done.returncode, done.stdout) == (2, "")
            assert said in done.stderr


@pytest.mark.parametrize("victims", ["every program", "the supervisor"])
def test_it_restarts_what_dies_in_the_middle_of_a_job(service, batch, victims):
    before, groups = programs(service.process), groups_under(service.process)
    job = service.client.submit("identify", batch.asked, batch.known)
    if victims == "the supervisor":
        service.process.children()[0].kill()
    else:
        groups.remove(service.process.children()[0].pid)
        for process in (process for each in before.values() for process in each):
            process.kill()
    eventually(lambda: not living(groups))
    assert comparable(service.client.results(job)) == batch.rows
    eventually(lambda: programs(service.process).keys() == before.keys())  # the job needed no Flower


def test_it_leaves_nothing_behind_and_starts_again_as_it_was(batch, tmp_path):
    with up(tmp_path, "--workers", 0) as first, Client(first.url, first.token) as client:
        job = client.submit("identify", batch.scans[:2], batch.known)
        groups = groups_under(first.process)
        first.process.kill()
        eventually(lambda: not living(groups))
    with up(tmp_path, "--workers", 1, env={"WHOSEHAND_TOKEN": first.token}) as second:
        assert (second.url, second.token) == (first.url, first.token)
        with Client(second.url, second.token) as client:
            assert comparable(client.results(job)) == batch.rows[:2]
        groups = groups_under(second.process)
        second.process.send_signal(signal.SIGINT)
        assert second.process.wait() == 0
        eventually(lambda: not living(groups))


SPAWN = "import sys\nif 'worker' in sys.orig_argv:\n    import billiard\n    billiard.set_start_method('spawn')\n"


def with_start_up_code(folder, code):
    """The environment in which every Python process runs `code` first."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


def test_it_works_where_processes_are_spawned_as_on_macos(batch, tmp_path):
    env = with_start_up_code(tmp_path, SPAWN)
    with up(tmp_path / "data", "--workers", 1, env=env) as running, Client(running.url, running.token) as client:
        assert comparable(client.identify(batch.scans[:2], batch.known)) == batch.rows[:2]
        (worker,) = programs(running.process)["worker"]
        assert any("spawn_main" in " ".join(child.cmdline()) for child in worker.children())
    assert "step=read_scan" in (tmp_path / "data/run/logs/worker-1.log").read_text()


def test_a_worker_whose_processes_cannot_start_ends_the_wait_with_the_cause(tmp_path):
    broken = f"{SPAWN}if 'spawn_main' in str(sys.orig_argv):\n    sys.modules['kombu'] = None"
    command = [*COMMAND, "up", "--data", tmp_path / "data", "--workers", "1"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | with_start_up_code(tmp_path, broken)
    )
    assert done.returncode == 5
    assert "worker-1 did not start" in done.stderr
    assert "kombu" in done.stderr
    assert (tmp_path / "data/run/logs/worker-1.log").read_text().count("Traceback") < 10


def test_without_servers_or_an_installer_it_says_what_to_install(tmp_path):
    done = whosehand("up", "--data", tmp_path / "data", env={"PATH": "", "XDG_CACHE_HOME": str(tmp_path)})
    assert done.returncode == 5
    assert "conda install -c conda-forge redis-server" in done.stderr


def test_an_installation_is_made_once_and_a_failed_one_is_not_trusted(tmp_path, monkeypatch):
    """The installer here is a stand-in. The real one runs wherever the tests find no servers on PATH."""
    redis, installer = program("redis-server"), tmp_path / "conda"
    monkeypatch.setenv("PATH", str(tmp_path))
    start = '#!/bin/sh\nPATH=/usr/bin:/bin\nmkdir -p "$4/bin" && ' + f'ln -s {shlex.quote(str(redis))} "$4/bin"'
    installer.write_text(f"{start}; echo No network >&2; exit 1")
    installer.chmod(0o700)
    with pytest.raises(Unreachable, match="No network"):
        installation.program("redis-server", tmp_path / "cache")
    installer.write_text(start)
    assert installation.program("redis-server", tmp_path / "cache").resolve() == redis
    installer.unlink()
    assert installation.program("redis-server", tmp_path / "cache").resolve() == redis


def test_without_the_extra_it_says_what_to_install():
    script = "import sys; sys.modules['celery'] = None; from whosehand_services.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "up"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "`cluster` extra" in done.stderr
