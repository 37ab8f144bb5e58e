"""`whosehand serve --archive`, as a real process on loopback."""

import os
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from tests.pages import COMMAND


@contextmanager
def served(folder, port=0, token=""):
    """Yields the service's `url`, `port` and `token`, and the `env` that points the command line at it."""
    command = [*COMMAND, "serve", "--archive", folder, "--port", str(port), "--workers", "1"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"WHOSEHAND_TOKEN": token}
    ) as server:
        try:
            env = dict(server.stdout.readline().strip().split("=", 1) for _ in range(2))
            url = env["WHOSEHAND_SERVER"]
            yield SimpleNamespace(url=url, port=int(url.rpartition(":")[2]), token=env["WHOSEHAND_TOKEN"], env=env)
        finally:
            server.terminate()
