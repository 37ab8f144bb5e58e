"""A blob store in a folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from whosehand.blobs.protocol import PARTIAL, Readable
from whosehand.blobs.shared_files import open_shared, replace_shared
from whosehand.errors import NotFound, Unreachable

_LINK = ".link"


class FolderStore:
    """A blob store that keeps one file for each key."""

    is_shared = False

    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, key: str, stream: Readable, size: int) -> str:
        path, partial = self._root / key, self._root / PARTIAL / uuid.uuid4().hex
        with self._reaching():
            for folder in (path.parent, partial.parent):
                folder.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    shutil.copyfileobj(stream, file)
                    file.flush()
                    os.fsync(file.fileno())
                stamp = _stamp(partial)
                replace_shared(partial, path)
                return stamp
            finally:
                partial.unlink(missing_ok=True)

    def link(self, key: str, target: Path) -> None:
        """Let a key stand for a file elsewhere, for a store that will not outlive it.

        The link is a small file with the other's path, since Windows lets few users make symbolic ones.
        """
        path = self._root / f"{key}{_LINK}"
        with self._reaching():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(uuid.uuid4().hex)
            partial.write_bytes(os.fsencode(target.absolute()))
            replace_shared(partial, path)

    def stamp(self, key: str) -> str | None:
        with self._reaching():
            try:
                return _stamp(self._file(key))
            except FileNotFoundError:
                return None

    def open(self, key: str) -> BinaryIO:
        with self._reaching():
            try:
                return open_shared(self._file(key))
            except FileNotFoundError:
                raise NotFound(f"The store has no {key}.") from None

    def keys(self, prefix: str) -> Iterator[str]:
        for path in (self._root / prefix).rglob("*"):
            if path.is_file():
                yield path.relative_to(self._root).as_posix().removesuffix(_LINK)

    def delete(self, key: str) -> None:
        with self._reaching():
            (self._root / key).unlink(missing_ok=True)
            (self._root / f"{key}{_LINK}").unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        if (path := self._root / key).exists():
            return path
        with open_shared(self._root / f"{key}{_LINK}") as link:
            return Path(os.fsdecode(link.read()))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unreachable(f"The store in {self._root} cannot be used: {error.strerror or error}.") from error


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
