"""The whole service in one data folder."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL

from whosehand.catalogue import tokens
from whosehand.catalogue.database import Catalogue
from whosehand.errors import Unreachable, UsageError
from whosehand.stores import CATALOGUE_FILE
from whosehand_services.supervision import programs
from whosehand_services.supervision.installation import program
from whosehand_services.supervision.probes import LOOPBACK
from whosehand_services.supervision.state import State
from whosehand_services.supervision.supervisor import Supervisor, exports
from whosehand_workers.settings import Settings

_CATALOGUE = "service.sqlite"  # not an archive folder's name for it: its scans are in MinIO


@dataclass(frozen=True)
class Service:
    """A service that is ready for work."""

    url: str
    token: str
    flower_url: str
    settings_file: Path
    supervisor: Supervisor


@contextmanager
def started(data: Path, port: int | None, workers: int) -> Iterator[Service]:
    """Run the service until the block ends. The files that it writes are as private as the process's umask."""
    if (data / CATALOGUE_FILE).exists():
        raise UsageError(
            f"{data} is an archive folder. Serve it with `whosehand serve --archive`, or give `up` a folder of its own "
            "and copy the archive in with `whosehand restore`."
        )
    redis, minio = program("redis-server"), program("minio")
    with _claimed(data) as run:
        state = State.load(run / "state.json")
        state.choose_ports(port)
        state.save(run / "state.json")
        ports, settings = state.ports, _settings(data, state)
        url, environment = f"http://{LOOPBACK}:{ports['intake']}", settings.environment()
        token, settings_file = _token(data / _CATALOGUE), data / "settings.env"
        settings_file.write_text(exports(environment | {"WHOSEHAND_FLOWER_PASSWORD": state.flower_password}))
        everything = [
            programs.redis(redis, run, ports["redis"], state.redis_password),
            programs.minio(minio, run, data / "minio", ports["minio"], state.store_password),
            *(programs.worker(number + 1, run, environment) for number in range(workers)),
            programs.flower(ports["flower"], settings.redis_url, state.flower_password),
            programs.intake(ports["intake"], environment),
        ]
        with Supervisor(run, everything) as supervisor:
            supervisor.wait_until_ready()
            yield Service(url, token, f"http://{LOOPBACK}:{ports['flower']}", settings_file, supervisor)


@contextmanager
def _claimed(data: Path) -> Iterator[Path]:
    """Claim the folder for secrets and logs, against a second `up`."""
    run = data / "run"
    lock = FileLock(run / "lock")
    try:
        run.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=2)
    except Timeout:
        raise UsageError(f"Another `whosehand up` is using {data}. Stop it, or give another --data folder.") from None
    except OSError as error:
        raise Unreachable(f"{data} cannot be used as a data folder: {error.strerror}.") from error
    try:
        yield run
    finally:
        lock.release()


def _token(path: Path) -> str:
    """Make a new token, unless `WHOSEHAND_TOKEN` holds a good one. Only its hash is written down."""
    given = os.environ.get("WHOSEHAND_TOKEN", "")
    with closing(Catalogue.at(path)) as catalogue:
        catalogue.migrate()
        with catalogue.writing() as connection:
            return given if tokens.find(connection, given) else tokens.create(connection, "up", writable=True)[1]


def _settings(data: Path, state: State) -> Settings:
    return Settings(
        catalogue_url=URL.create("sqlite", database=str(data / _CATALOGUE)).render_as_string(),
        redis_url=f"redis://:{state.redis_password}@{LOOPBACK}:{state.ports['redis']}/0",
        store_url=f"http://{LOOPBACK}:{state.ports['minio']}/whosehand",
        store_access_key=programs.STORE_USER,
        store_secret_key=state.store_password,
        shard_folder=str(data / "shards"),
    )
