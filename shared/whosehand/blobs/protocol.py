"""What the pipeline asks of a store, and the keys that it uses."""

import re
from collections.abc import Iterator
from typing import BinaryIO, Protocol

SCANS = "scans/"
DERIVED = "derived/"
PARTIAL = "partial/"
"""Where a store may keep what is still being written."""


class Readable(Protocol):
    """A stream that need not be seekable."""

    def read(self, size: int = -1, /) -> bytes: ...


class BlobStore(Protocol):
    """A store that keeps bytes under keys. Every call raises `Unreachable` if the store is down or full."""

    @property
    def is_shared(self) -> bool:
        """Whether others may keep files here too, so that a file's name does not prove whose it is."""

    def put(self, key: str, stream: Readable, size: int) -> str:
        """Store `size` bytes durably and return their stamp. If the stream raises, the key is left as it was."""

    def stamp(self, key: str) -> str | None:
        """Return a text that changes whenever the key is written, found without reading it.

        None if there is no such key.
        """

    def open(self, key: str) -> BinaryIO:
        """Open a key as a seekable file, which the caller closes. Raises `NotFound`."""

    def keys(self, prefix: str) -> Iterator[str]:
        """List the keys under a prefix that ends in a slash."""

    def delete(self, key: str) -> None:
        """Erase a key, if it is there."""


def scan_key(checksum: str) -> str:
    """Return the key under which a scan is kept."""
    return f"{SCANS}{checksum[:2]}/{checksum}"


def checksum_in(key: str) -> str | None:
    """Return the checksum of the scan that is kept under a key, or None if `scan_key` gives no such key."""
    checksum = key.rpartition("/")[2]
    return checksum if re.fullmatch("[0-9a-f]{64}", checksum) and key == scan_key(checksum) else None


def page_key_in(key: str) -> str | None:
    """Return the key of the page from which a file was made, or None if it lies under no `derived_prefix`."""
    found = re.fullmatch(rf"{DERIVED}(..)/(\1[0-9a-f]{{30}})/[^/]+", key)
    return found[2] if found else None


def is_partial(key: str) -> bool:
    """Tell whether a key is one that a folder store gives to a file while it is being written."""
    return re.fullmatch(f"{PARTIAL}[0-9a-f]{{32}}", key) is not None


def derived_prefix(page_key: str) -> str:
    """Return the prefix for thumbnails, crops and whatever else is made from a page, and is to be erased with it."""
    return f"{DERIVED}{page_key[:2]}/{page_key}/"
