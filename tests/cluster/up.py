"""`whosehand up`, as a real process."""

import os
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import psutil

from tests.pages import COMMAND


@contextmanager
def up(data, *options, env=None):
    """Yields its `process`, and the `url` and `token` that it printed."""
    command = [*COMMAND, "up", "--data", data, *map(str, options)]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})) as process:
        try:
            printed = dict(process.stdout.readline().strip().split("=", 1) for _ in range(2))
            yield SimpleNamespace(process=process, url=printed["WHOSEHAND_SERVER"], token=printed["WHOSEHAND_TOKEN"])
        finally:
            if process.poll() is None:
                process.terminate()


def programs(process):
    """The processes that its supervisor has started, by what each is."""
    found = {}
    for child in (child for supervisor in process.children() for child in supervisor.children()):
        words = " ".join(child.cmdline()).split()
        for name in ("worker", "serve", "flower", "minio", "redis-server"):
            if child.name() == name or name in words[:4]:
                found.setdefault(name, []).append(child)
    return found
