"""Reads files and folders on this machine."""

import os
import stat
from functools import cached_property, partial
from pathlib import Path

from whosehand.errors import PageFailed
from whosehand.sources.files import CHUNK_BYTES, Chunks, File
from whosehand.sources.folders.folder import Folder, Listing, Names, join


def printable(name: str) -> str:
    """Spell a path from the operating system with forward slashes, and bytes that are not UTF-8 as escapes."""
    return os.fsencode(name.replace(os.sep, "/")).decode("utf-8", "backslashreplace")


def disk_file(source: str, path: Path, *, is_link: bool = False) -> File:
    try:
        status = path.stat()
    except OSError as error:
        return File.failed(source, "It is a link that leads nowhere." if is_link else _unreadable(error))
    if not stat.S_ISREG(status.st_mode):
        return File.failed(source, "It is a pipe or a device, not a file.")
    return File(source, partial(_stream, path), status.st_size, path, is_link=is_link)


class Disk(Folder):
    """A local folder. One that is `confined` is a container, like a ZIP file: no name in it leads outside."""

    def __init__(
        self, source: str, path: Path, parent: Folder | None = None, *, confined: bool, is_link: bool = False
    ) -> None:
        super().__init__(source, parent)
        self.path = path
        self.confined = confined
        self.is_link = is_link

    @cached_property
    def real_path(self) -> Path:
        return self.path.resolve()

    @property
    def name(self) -> str:
        return self.real_path.name

    def above(self) -> Folder | None:
        if self.parent is None and not self.confined:
            self.parent = Disk(join(self.source, ".."), self.path / "..", confined=False)
        return self.parent

    def top(self, anchor: str) -> Folder | None:
        if self.confined:
            return None
        if self.parent:
            return self.parent.top(anchor)
        return self._tops.setdefault(anchor, Disk(anchor, Path(anchor), confined=False))

    @cached_property
    def _tops(self) -> dict[str, Folder]:
        return {}

    def enter(self, name: str) -> Folder | None:
        # Without a listing: the folders on the way may be huge, or may let a user through without letting them look.
        if not self.confined and name not in self._entered and os.path.isdir(self.path / name):  # noqa: PTH112
            self._subfolder(name, is_link=(self.path / name).is_symlink())
        return self._entered.get(name) or super().enter(name)

    @cached_property
    def _entered(self) -> dict[str, Folder]:
        return {}

    def _subfolder(self, name: str, *, is_link: bool) -> Folder:
        folder = Disk(
            join(self.source, printable(name)), self.path / name, self, confined=self.confined, is_link=is_link
        )
        return self._entered.setdefault(name, folder)

    def _list(self) -> Listing:
        files: dict[str, File] = {}
        folders: dict[str, Folder] = {}
        try:
            with os.scandir(self.path) as children:
                for child in (child for child in children if not _is_of_an_archive(child)):
                    name, is_link = printable(child.name), child.is_symlink()
                    if os.path.isdir(child):  # noqa: PTH112 (it alone takes a circle of links calmly)
                        folders[name] = self._subfolder(child.name, is_link=is_link)
                    else:
                        files[name] = disk_file(join(self.source, name), Path(child), is_link=is_link)
        except OSError as error:
            return Listing(
                Names({}), Names({}), f"The folder cannot be listed ({error.strerror}). Check its permissions."
            )
        return Listing(Names(files), Names(folders))


def _is_of_an_archive(child: os.DirEntry[str]) -> bool:
    """Tell the files of an archive among the scans. Even a look into its catalogue would cost us SQLite's locks."""
    if child.name in ("blobs", "locks"):
        folder = Path(child).parent
        return (folder / "catalogue.sqlite").exists() and os.path.isdir(folder / "blobs" / "scans")  # noqa: PTH112
    return child.name in ("catalogue.sqlite", "catalogue.sqlite-wal", "catalogue.sqlite-shm")


def _stream(path: Path) -> Chunks:
    try:
        with path.open("rb") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    except OSError as error:
        raise PageFailed(_unreadable(error)) from error


def _unreadable(error: OSError) -> str:
    return f"The file cannot be opened ({error.strerror})."
