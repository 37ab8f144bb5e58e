"""Real servers on loopback, as fixtures. Those that are not on PATH are installed from conda-forge, once."""

import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from whosehand_services.supervision import installation, programs
from whosehand_services.supervision.probes import LOOPBACK, bound
from whosehand_services.supervision.supervisor import Program, Supervisor

_AS_ROOT = os.getuid() == 0
_NOBODY = 65534
_BECOME_NOBODY = f"import os, sys; os.setgid({_NOBODY}); os.setuid({_NOBODY}); os.execv(sys.argv[1], sys.argv[1:])"


@dataclass(frozen=True)
class MinioServer:
    endpoint: str
    """The host and port, without a scheme."""
    access_key: str
    secret_key: str

    @property
    def url(self):
        return f"http://{self.endpoint}"


def free_ports(count):
    held = [bound() for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in held]
    for listener in held:
        listener.close()
    return ports


def program(name):
    """PostgreSQL will not run as root, and nobody else can read root's own cache."""
    cache = Path("/var/cache/whosehand") if _AS_ROOT and name == "postgres" else None
    return installation.program(name, cache).resolve()


def eventually(condition, seconds=120):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.05)
    return value


def succeeds(command, environment=None):
    return subprocess.run(command, capture_output=True, env=os.environ | (environment or {})).returncode == 0


@contextmanager
def postgres_command(port, user, password, initdb_arguments=""):
    """The command that serves a new database cluster, whose one user has a database of the same name."""
    postgres, folder = program("postgres"), Path(tempfile.mkdtemp(prefix="whosehand-postgres-"))
    unprivileged = [sys.executable, "-c", _BECOME_NOBODY] if _AS_ROOT else []
    try:
        (folder / "password").write_text(password)
        if _AS_ROOT:
            for path in (folder, folder / "password"):
                os.chown(path, _NOBODY, _NOBODY)
        options = ["--username", user, "--pwfile", "password", "--auth", "scram-sha-256", "--no-sync"]
        initdb = [postgres.with_name("initdb"), "data", *options, *shlex.split(initdb_arguments)]
        create = [postgres, "--single", "-D", "data", "postgres"]
        for command, given in ((initdb, ""), (create, f"CREATE DATABASE {user}")):
            done = subprocess.run([*unprivileged, *command], input=given, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        yield [*unprivileged, postgres, "-D", folder / "data", "-h", LOOPBACK, "-p", str(port), "-k", ""]
    finally:
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    folder, [port], password = tmp_path_factory.mktemp("minio"), free_ports(1), secrets.token_hex(16)
    with Supervisor(folder, [programs.minio(program("minio"), folder, folder / "data", port, password)]) as supervisor:
        supervisor.wait_until_ready()
        yield MinioServer(f"{LOOPBACK}:{port}", programs.STORE_USER, password)


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The address of a database that may be used to create others."""
    [port], password = free_ports(1), secrets.token_hex(16)
    ask = [program("postgres").with_name("pg_isready"), "--host", LOOPBACK, "--port", str(port)]
    with postgres_command(port, "tests", password, "--encoding=UTF8 --locale=C") as command:
        server = Program("postgres", [*command, "-c", "fsync=off"], lambda: succeeds(ask))
        with Supervisor(tmp_path_factory.mktemp("postgres"), [server]) as supervisor:
            supervisor.wait_until_ready()
            yield f"postgresql://tests:{password}@{LOOPBACK}:{port}/tests"


@pytest.fixture(scope="session")
def running_deployment(tmp_path_factory):
    from tests.cluster.deployment import deployed

    with deployed(tmp_path_factory.mktemp("deployment")) as running:
        yield running


@pytest.fixture
def deployment(running_deployment):
    """What docker-compose.yml describes, healthy and with an empty archive."""
    running_deployment.reset()
    return running_deployment
