"""Takes the pages that the catalogue has erased out of a machine's shards."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from whosehand.catalogue import slots
from whosehand.catalogue.database import Catalogue
from whosehand.shards.shard import Shard
from whosehand.shards.table import on_disk

_SOURCES = "sources"


def follow_erasures(folder: Path, catalogue: Catalogue) -> None:
    """Blank the rows of erased pages, and delete what was learnt from them. This is quick if none has gone."""
    with on_disk(folder):
        if not (versions := [path for path in folder.glob("*") if path.is_dir()]):
            return
        with catalogue.reading() as connection:
            sets = slots.every_set(connection)
        for version in versions:
            now, done = sets.get(version.name, slots.SignatureSet()), version / "erased-up-to"
            with suppress(FileNotFoundError):
                if done.read_text(encoding="utf-8") == now.epoch:
                    continue
            for table in [path for path in version.glob("*") if path.is_dir()]:
                with suppress(FileNotFoundError):  # another process has deleted it
                    _erase_from(table, catalogue, version.name, now)
            done.write_text(now.epoch, encoding="utf-8")


def learnt(table: Path, name: str, sources: Sequence[str], learn: Callable[[], bytes]) -> bytes:
    """Give what is learnt for a table from some pages. It is learnt once, and the table goes if any of them does."""
    with on_disk(table):
        if not (table / name).exists():
            table.mkdir(parents=True, exist_ok=True)
            with FileLock(table / f"{name}.lock"):
                if not (table / name).exists():
                    if sources:  # first, so that an erasure meanwhile finds them
                        _write(table / _SOURCES, " ".join(sources).encode())
                    _write(table / name, learn())
        return (table / name).read_bytes()


def delete(table: Path) -> None:
    """Delete a table, and what was learnt for it.

    Windows keeps a shard that a process has mapped. It is left whole, so that erasures reach it until a later try.
    """
    is_any_kept = False
    for path in list(table.glob("*")):
        try:
            if path.is_dir():
                (path / "key").unlink(missing_ok=True)  # whoever maps one column maps them all
                shutil.rmtree(path, ignore_errors=True)
            elif path.name != _SOURCES:
                path.unlink(missing_ok=True)
        except PermissionError:
            is_any_kept = True
    if not is_any_kept:
        shutil.rmtree(table, ignore_errors=True)


def _erase_from(table: Path, catalogue: Catalogue, version: str, now: slots.SignatureSet) -> None:
    sources = (table / _SOURCES).read_text(encoding="utf-8").split() if (table / _SOURCES).exists() else []
    with catalogue.reading() as connection:
        stays = now.signed and len(slots.of_pages(connection, version, sources)) == len(sources)
    if not stays:
        delete(table)
    for folder in [path for path in table.glob("*") if path.is_dir()]:
        shard = Shard(folder, catalogue, version)
        with shard.lock:
            shard.follow_erasures(now)


def _write(path: Path, content: bytes) -> None:
    with path.with_suffix(".new").open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".new").replace(path)
