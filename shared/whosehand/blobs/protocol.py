"""What the pipeline asks of a store, and the keys that it uses."""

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
    """Bytes under keys. Every call raises `Unreachable` if the store is down or full."""

    def put(self, key: str, stream: Readable, size: int) -> None:
        """Store `size` bytes durably, all or nothing: if the stream raises, the key is left as it was."""

    def open(self, key: str) -> BinaryIO:
        """A seekable file, which the caller closes. Raises `NotFound`."""

    def keys(self, prefix: str) -> Iterator[str]:
        """The keys under a prefix that ends in a slash."""

    def delete(self, key: str) -> None:
        """Erase a key, if it is there."""


def scan_key(checksum: str) -> str:
    """Where a scan is kept."""
    return f"{SCANS}{checksum[:2]}/{checksum}"


def derived_prefix(page_key: str) -> str:
    """Thumbnails, crops and whatever else is made from a page go under this, so that they are erased with it."""
    return f"{DERIVED}{page_key[:2]}/{page_key}/"
