"""Remembers the checksum of what each address gave, so that a scan which an archive holds is not downloaded again.

The notes lie in the user's cache folder, since a run that is stopped halfway has stored scans but made no job. They
hold neither addresses nor pixels, and losing them costs only downloads.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from whosehand.reading.sniff import HEAD_BYTES, is_scan
from whosehand.records.base import Checksum, Record


class Note(Record):
    """What one address gave."""

    checksum: Checksum
    conditions: dict[str, str]
    """The request headers that ask the server whether the file has changed since."""


def note(address: str, download: Path, conditions: dict[str, str]) -> None:
    """Record what an address gave, unless that was no scan: a page to sign in on must be asked for again."""
    with suppress(OSError), download.open("rb") as file:
        if not is_scan(file.read(HEAD_BYTES)):
            return
        file.seek(0)
        made = Note(checksum=hashlib.file_digest(file, "sha256").hexdigest(), conditions=conditions)
        path = _path(address)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(made.model_dump_json().encode())


def look_up(address: str) -> Note | None:
    """Find what an address gave last time."""
    try:
        return Note.model_validate_json(_path(address).read_bytes())
    except (OSError, ValueError):
        return None


def _path(address: str) -> Path:
    name = hashlib.sha256(address.encode()).hexdigest()
    return user_cache_path("whosehand", appauthor=False) / "downloads" / name[:2] / name
