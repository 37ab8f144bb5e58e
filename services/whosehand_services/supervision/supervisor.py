"""Keeps programs running under supervisord, and lets none of them outlive this process, however it ends."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from configparser import RawConfigParser
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from whosehand.errors import Unreachable

_LIFELINE = 'exec 3<&0; (/bin/sh -c \'trap "" INT TERM HUP; read _; kill -9 0\' <&3 >/dev/null 2>&1 &); exec "$@" 3<&-'
"""Becomes the program, but leaves a shell in its process group that kills the group when its input closes.

The parent holds the other end of that pipe. It closes when the parent dies, and when the parent sees that the program
has died, which clears away the program's own children.
"""

_SETTINGS = "supervisord.conf"
_START_SECONDS = 180.0
_MAX_DEATHS = 3
_STOP_SECONDS = 10
_LOG_LINES = 15


@dataclass(frozen=True)
class Program:
    """A process to keep running."""

    name: str
    command: Sequence[str | Path]
    is_ready: Callable[[], bool]
    environment: Mapping[str, str] = field(default_factory=dict)
    is_server: bool = False
    """Servers are stopped last, so that the others can finish what they have in hand."""


class Supervisor:
    """Runs programs under supervisord.

    Its settings and the programs' logs go in `folder`, which only the user may be able to read.
    """

    def __init__(self, folder: Path, programs: Sequence[Program]) -> None:
        self._folder, self._programs = folder, programs

    def __enter__(self) -> Self:
        (self._folder / "logs").mkdir(exist_ok=True)
        self._write_settings()
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.terminate()
            self._process.wait()
        finally:
            self._cut_lifeline()

    @property
    def pid(self) -> int:
        return self._process.pid

    def log(self, name: str) -> Path:
        return self._folder / "logs" / f"{name}.log"

    def wait_until_ready(self) -> None:
        """Wait for each program in turn. One that keeps dying, though those before it are ready, ends the wait."""
        deadline = time.monotonic() + _START_SECONDS
        for program in self._programs:
            log, starts = self.log(program.name), self._folder / f"{program.name}.starts"
            logged, started = _size(log), _size(starts)
            while not program.is_ready():
                if self._process.poll() is not None:
                    raise Unreachable("supervisord did not start. Its own message is above.")
                deaths = max(_size(starts) - started, _tracebacks(log, logged))  # a worker outlives its own processes
                if time.monotonic() > deadline or deaths > _MAX_DEATHS:
                    end = "\n".join(log.read_text(errors="replace").splitlines()[-_LOG_LINES:])
                    raise Unreachable(f"{program.name} did not start. {log} ends:\n{end}")
                time.sleep(0.1)

    def keep_running(self) -> None:
        """Keep the programs running, for ever. Should supervisord die, they end with it and all are started again."""
        while True:
            self._process.wait()
            self._cut_lifeline()
            time.sleep(1.0)
            self._start()

    def _start(self) -> None:
        command = _tied([sys.executable, "-P", "-m", "supervisor.supervisord", "-c", _SETTINGS])
        # In a session of its own it gets no Ctrl-C, and so stops its programs in order when asked.
        self._process = subprocess.Popen(
            command, cwd=self._folder, stdin=subprocess.PIPE, stdout=2, start_new_session=True
        )

    def _cut_lifeline(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()

    def _write_settings(self) -> None:
        settings = RawConfigParser()
        settings["supervisord"] = {
            "nodaemon": "true",
            "user": str(os.getuid()),
            "loglevel": "warn",
            "logfile": "logs/supervisord.log",
            "pidfile": "supervisord.pid",
            "childlogdir": "logs",
            "minfds": "256",
        }
        for rank, (group, servers) in enumerate({"servers": True, "whosehand": False}.items()):
            if names := [program.name for program in self._programs if program.is_server == servers]:
                settings[f"group:{group}"] = {"programs": ",".join(names), "priority": str(rank)}
        for program in self._programs:
            settings[f"program:{program.name}"] = {
                "command": f"/bin/sh {self._write_script(program).name}",
                "autorestart": "true",
                "startsecs": "0",
                "stopwaitsecs": str(_STOP_SECONDS),
                "killasgroup": "true",
                "redirect_stderr": "true",
                "stdout_logfile": f"logs/{program.name}.log",
                "stdout_logfile_backups": "3",
            }
        with (self._folder / _SETTINGS).open("w", encoding="utf-8") as file:
            settings.write(file)

    def _write_script(self, program: Program) -> Path:
        """Write the script that starts a program.

        Commands and variables stay out of supervisord's file, whose syntax cannot hold every path.
        """
        script = self._folder / f"{program.name}.sh"
        lines = (
            f"echo >> {program.name}.starts\n{exports(program.environment)}exec {shlex.join(_tied(program.command))}\n"
        )
        script.write_bytes(os.fsencode(lines))
        return script


def exports(environment: Mapping[str, str]) -> str:
    """Write shell lines that set these variables."""
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _tracebacks(log: Path, start: int) -> int:
    if _size(log) <= start:
        return 0
    with log.open("rb") as file:
        file.seek(start)
        return file.read().count(b"Traceback (most recent call last)")


def _tied(command: Sequence[str | Path]) -> list[str]:
    return ["/bin/sh", "-c", _LIFELINE, "sh", *map(str, command)]
