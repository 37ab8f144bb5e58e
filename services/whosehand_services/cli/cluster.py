"""The commands for a service with workers. They need the `cluster` extra."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from whosehand.errors import UsageError
from whosehand.settings import ONE_THREAD, cores
from whosehand_services.cli.options import existing_archive, refuse_on_windows
from whosehand_services.cli.output import say

if TYPE_CHECKING:
    from whosehand.curation.backup import Copied

_EXTRA = ("celery", "flower", "minio", "psycopg", "redis", "supervisor")
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=_FOLDER, metavar="DIR", default="whosehand-data", show_default=True, help="Its folder.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: as last time, or any free port]")
@click.option("--workers", type=click.IntRange(min=0), metavar="N", help="Worker processes.  [default: one per core]")
def up(data: Path, port: int | None, workers: int | None) -> None:
    """Run the whole service on this machine, without Docker.

    It starts Redis, MinIO, the intake, workers and Flower on loopback, and restarts any that die. Once they are
    ready it prints WHOSEHAND_SERVER and WHOSEHAND_TOKEN.
    """
    _need_extra()
    from whosehand_services.supervision.service import started

    os.umask(0o077)
    with (
        suppress(KeyboardInterrupt),
        started(data.absolute(), port, cores() if workers is None else workers) as service,
    ):
        click.echo(f"WHOSEHAND_SERVER={service.url}\nWHOSEHAND_TOKEN={service.token}")
        say(f"Open {service.url} and sign in with that token. Ctrl-C stops the service.")
        say(f"Flower is at {service.flower_url}, for the user whosehand. Its password is in {service.settings_file}.")
        service.supervisor.keep_running()


@click.command()
@click.option("--processes", type=click.IntRange(min=1), metavar="N", help="Tasks at once.  [default: one per core]")
@click.option("--alive-file", type=click.Path(dir_okay=False, path_type=Path), help="Touch this file while healthy.")
def worker(processes: int | None, alive_file: Path | None) -> None:
    """Run one worker of a deployment.

    Its servers are named by the WHOSEHAND_* variables. Workers can be added and stopped at any time.
    """
    _need_extra()
    os.environ.update(ONE_THREAD)
    from whosehand_workers.worker import run_worker

    sys.exit(run_worker(processes or cores(), alive_file))


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", default=5555, show_default=True)
def flower(host: str, port: int) -> None:
    """Watch a deployment's workers and tasks in Flower.

    Sign in as whosehand, with the password in WHOSEHAND_FLOWER_PASSWORD.
    """
    _need_extra()
    from whosehand_workers.flower_server import watch
    from whosehand_workers.settings import required

    with suppress(KeyboardInterrupt):
        watch(required("redis_url"), required("flower_password"), host, port)


@click.command()
@click.argument("folder", type=_FOLDER)
def backup(folder: Path) -> None:
    """Copy a running service to an archive folder.

    Run it where the WHOSEHAND_* variables name the service's stores. Repeating it copies only the new scans.
    """
    _need_extra()
    from whosehand.archive.local import Archive
    from whosehand.curation import backup
    from whosehand_workers.deployment import open_archive

    with open_archive() as service, Archive(folder) as copy:
        _report(backup.back_up(service.stores, copy.stores))


@click.command()
@click.argument("folder", type=_FOLDER)
def restore(folder: Path) -> None:
    """Copy a back-up, or any archive folder, into an empty service.

    Run it where the WHOSEHAND_* variables name the service's stores.
    """
    _need_extra()
    from whosehand.archive.local import Archive
    from whosehand.curation import backup
    from whosehand_workers.deployment import open_archive

    with Archive(existing_archive(str(folder))) as copy, open_archive() as service:
        _report(backup.restore(copy.stores, service.stores))


def _report(copied: Copied) -> None:
    for checksum in copied.lost:
        say(f"The scan {checksum} is missing or damaged, and was not copied.")
    say(f"Copied the catalogue and {copied.scans:,} scan{'' if copied.scans == 1 else 's'}.")
    if copied.lost:
        sys.exit(4)


def _need_extra() -> None:
    refuse_on_windows()
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        raise UsageError(
            f"This needs {', '.join(absent)}. Install whosehand with its `cluster` extra: in a checkout, "
            "`pip install '.[cluster]'`. `whosehand serve --archive DIR` works without."
        )


COMMANDS = (up, worker, flower, backup, restore)
