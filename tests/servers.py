"""Real servers on loopback, as fixtures. A test skips, and says so, where the program is not on PATH."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import pytest


@dataclass(frozen=True)
class MinioServer:
    endpoint: str
    """The host and port, without a scheme."""
    access_key: str
    secret_key: str

    @property
    def url(self):
        return f"http://{self.endpoint}"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@contextmanager
def running(command, log, ready, env=None):
    """Run a server until the block ends. `ready` tells whether it answers yet."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=os.environ | (env or {}))
    try:
        deadline = time.monotonic() + 120
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    server = MinioServer(f"127.0.0.1:{free_port()}", "whosehand", secrets.token_hex(16))

    def ready():
        try:
            return httpx.get(f"{server.url}/minio/health/cluster", trust_env=False).is_success
        except httpx.TransportError:
            return False

    command = [program("minio"), "server", folder / "data", "--address", server.endpoint, "--certs-dir", folder]
    env = {
        "MINIO_ROOT_USER": server.access_key,
        "MINIO_ROOT_PASSWORD": server.secret_key,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    with running(command, folder / "log", ready, env):
        yield server
