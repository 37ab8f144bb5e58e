"""Opens ZIP files as folders. A member is only copied to a temporary file, never unpacked under its own name."""

import stat
import threading
import zlib
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from whosehand.errors import PageFailed, TooLarge, UnusableInput
from whosehand.sources import limits
from whosehand.sources.files import CHUNK_BYTES, Chunks, File
from whosehand.sources.folders.folder import Tree, join

ZIP_ERRORS = (BadZipFile, OSError, EOFError, ValueError, NotImplementedError, zlib.error)

_KEPT_OPEN = 16
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNIX_SYSTEMS = (3, 19)


class Zips:
    """Reads ZIP files from any thread, and keeps only the last few open: a folder may hold thousands."""

    def __init__(self) -> None:
        self._open: dict[Path, ZipFile] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()

    def folder(self, source: str, path: Path) -> Tree:
        try:
            with self._lock:
                members = self._zip(path).infolist()
        except ZIP_ERRORS as error:
            raise UnusableInput(f"{source} cannot be read as a ZIP file ({error}). Get a fresh copy.") from error
        _check_limits(source, members, path.stat().st_size)
        files: dict[str, File] = {}
        for number, member in enumerate(members, 1):
            name = _name(member)
            if not name or member.filename.endswith(("/", "\\")):
                continue
            while name in files:
                folder, slash, last = name.rpartition("/")
                name = f"{folder}{slash}({number}) {last}"
            if failure := _refusal(member, name):
                file = File.failed(join(source, name), failure)
            else:
                file = File(join(source, name), partial(self._stream, path, member), member.file_size)
            files[name] = file
        return Tree(source, files)

    def _zip(self, path: Path) -> ZipFile:
        self._open[path] = self._open.pop(path) if path in self._open else ZipFile(path)
        if len(self._open) > _KEPT_OPEN:
            self._open.pop(next(iter(self._open))).close()  # members that are being read stay readable
        return self._open[path]

    def _stream(self, path: Path, member: ZipInfo) -> Chunks:
        try:
            with self._lock:
                stream = self._zip(path).open(member)
            try:
                yield from iter(partial(stream.read, CHUNK_BYTES), b"")
            finally:
                with self._lock:
                    stream.close()
        except ZIP_ERRORS as error:
            raise PageFailed(f"The ZIP file is damaged here ({error}). Get a fresh copy.") from error


def _check_limits(source: str, members: list[ZipInfo], packed: int) -> None:
    if len(members) > limits.MAX_ZIP_MEMBERS:
        raise TooLarge(f"{source} holds more than the limit of {limits.MAX_ZIP_MEMBERS:,} files. Split it.")
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(limits.FREE_ZIP_BYTES, limits.MAX_ZIP_RATIO * packed):
        raise TooLarge(
            f"{source} would unpack to {unpacked / limits.MIB:,.0f} MiB. The limit is "
            f"{limits.FREE_ZIP_BYTES / limits.MIB:,.0f} MiB or {limits.MAX_ZIP_RATIO} times the ZIP file's size, "
            "whichever is more. If you trust it, unpack it and name the folder."
        )


def _name(member: ZipInfo) -> str:
    name = member.filename
    if member.create_system in _UNIX_SYSTEMS and not member.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 without setting the flag for it, so zipfile has read the name as code page 437.
        raw = member.orig_filename.encode("cp437").replace(b"\\", b"/")
        name = raw.decode("utf-8", "backslashreplace").replace("\\x", "%")
    return "/".join(part for part in name.replace("\0", "").replace("\\", "/").split("/") if part not in ("", "."))


def _refusal(member: ZipInfo, name: str) -> str | None:
    if ".." in name.split("/") or stat.S_ISLNK(member.external_attr >> 16):
        return "It is a link or a path that may lead out of the ZIP file. Pack the file itself."
    if member.flag_bits & _ENCRYPTED:
        return "It is protected by a password. Unpack the ZIP file and name the folder."
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile cannot bound the memory of the others
        return "It is packed by a method other than Deflate. Unpack the ZIP file and name the folder."
    return None
