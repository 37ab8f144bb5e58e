"""The test's side of `sabotage/sitecustomize.py`."""

import hashlib
from pathlib import Path

import psutil

from tests.servers import eventually
from whosehand.settings import ONE_THREAD


class Traps:
    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        self.environment = {"TRAPS": str(folder), "PYTHONPATH": str(Path(__file__).parent / "sabotage"), **ONE_THREAD}

    def hold(self, *scans):
        """Stop any worker that comes to one of these scans, until `release`."""
        for scan in scans:
            self._file(scan, "hold").touch()

    def poison(self, scan):
        """Kill any worker that comes to this scan, until `release`."""
        self._file(scan, "poison").touch()

    def release(self, *scans):
        for scan in scans:
            for kind in ("hold", "poison"):
                self._file(scan, kind).unlink(missing_ok=True)

    def openers(self, scan):
        """The process id of each worker that has come to this scan, in order."""
        log = self._file(scan, "opened")
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []

    def clear(self):
        """Let every worker go, wait until none is in the middle of a task, and forget who opened what."""
        for file in [*self._folder.glob("*.hold"), *self._folder.glob("*.poison")]:
            file.unlink()
        eventually(lambda: not any(psutil.pid_exists(int(file.stem)) for file in self._folder.glob("*.busy")))
        for file in self._folder.glob("*.opened"):
            file.unlink()

    def _file(self, scan, kind):
        return self._folder / f"{hashlib.sha256(scan.read_bytes()).hexdigest()}.{kind}"
