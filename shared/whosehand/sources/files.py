"""Reads a file wherever it is kept: on disk, in a ZIP file or bag, or in a bucket."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from whosehand import settings
from whosehand.errors import PageFailed, TooLarge, UnusableInput
from whosehand.reading.sniff import is_scan
from whosehand.records.entries import Entry
from whosehand.sources import limits
from whosehand.sources.scan_source import LayoutSource, ScanSource

CHUNK_BYTES = 2**18
IMAGE_SUFFIXES = frozenset(
    {".tif", ".tiff", ".btf", ".ptif", ".jp2", ".j2k", ".jpf", ".jpx", ".jpg", ".jpeg", ".jpe", ".png", ".webp", ".pdf"}
    # Whether or not these can be decoded, they are pages, and must not slip by as "not an image".
    | {".bmp", ".gif", ".heic", ".heif", ".avif", ".jxl", ".djvu", ".dng", ".cr2", ".cr3", ".nef", ".psd"}
)

Chunks = Generator[bytes, None, None]


def split_suffix(name: str) -> tuple[str, str]:
    """Give the stem and the lower-case suffix of a path's last part."""
    stem, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return (stem, dot + suffix.lower()) if dot else (suffix, "")


def has_image_suffix(name: str) -> bool:
    return split_suffix(name)[1] in IMAGE_SUFFIXES


@dataclass(frozen=True, eq=False)
class File:
    """A file that can be read any number of times. A folder hands out one object for each of its files."""

    source: str
    stream: Callable[[], Chunks]
    """Yields the bytes, or raises `PageFailed`."""
    size: int = 0
    path: Path | None = None
    digests: Mapping[str, str] = field(default_factory=dict)
    """The checksums that a bag states for it, by algorithm."""
    failure: str | None = None
    """Why it cannot be read, where that is known before trying."""
    is_link: bool = False

    @classmethod
    def failed(cls, source: str, failure: str) -> "File":
        def stream() -> Chunks:
            raise PageFailed(failure)

        return cls(source, stream, failure=failure)

    @property
    def suffix(self) -> str:
        return split_suffix(self.source)[1]

    def head(self) -> bytes:
        """Read the first bytes; none where the file cannot be read."""
        try:
            with closing(self.stream()) as chunks:
                return next(chunks, b"")
        except PageFailed:
            return b""

    def unreadable(self) -> str | None:
        """Tell why not even the first bytes can be read, if they cannot."""
        try:
            with closing(self.stream()) as chunks:
                next(chunks, b"")
        except PageFailed as error:
            return str(error)
        return None

    def is_scan(self) -> bool:
        return self.suffix in IMAGE_SUFFIXES or is_scan(self.head())

    def pixel_size(self) -> tuple[int, int] | None:
        """Read the upright size of the first page from the headers. A file that is not on this disk is fetched."""
        from whosehand.reading.scans import open_scan

        try:
            with (
                nullcontext(self.path) if self.path else self.fetch() as path,
                path.open("rb") as file,
                open_scan(file) as scan,
            ):
                return scan.size(1)
        except (PageFailed, OSError):
            return None

    def read(self) -> bytes:
        """Read all the bytes of a list, an XML file or a manifest."""
        if self.size > limits.MAX_TEXT_BYTES:
            raise TooLarge(f"{self.source} cannot be read. {limits.too_large(limits.MAX_TEXT_BYTES)}")
        try:
            return b"".join(self._verified())
        except PageFailed as error:
            raise UnusableInput(f"{self.source} cannot be read. {error}") from error

    @contextmanager
    def fetch(self) -> Iterator[Path]:
        """Give a local file with these bytes, which lasts until the block ends."""
        if failure := self._known_failure():
            raise PageFailed(failure)
        if self.path is None:
            with spooled(self._verified(), settings.MAX_SCAN_BYTES) as path:
                yield path
            return
        if self.digests:
            deque(self._verified(), maxlen=0)
        elif failure := self.unreadable():
            raise PageFailed(failure)
        yield self.path

    def as_scan(self, layouts: tuple[LayoutSource, ...] = (), **fields: Any) -> ScanSource:
        """Describe this file as a scan, with `fields` in its entry and the `layouts` that describe it."""
        failure = self._known_failure()
        entry = Entry(source=self.source, failure=failure, **fields)
        return ScanSource(entry, None if self.digests or failure else self.path, self.fetch, layouts=layouts)

    def _known_failure(self) -> str | None:
        return limits.too_large(settings.MAX_SCAN_BYTES) if self.size > settings.MAX_SCAN_BYTES else self.failure

    def _verified(self) -> Chunks:
        hashes = {name: hashlib.new(name, usedforsecurity=False) for name in self.digests}
        for chunk in self.stream():
            for running in hashes.values():
                running.update(chunk)
            yield chunk
        for name, running in hashes.items():
            if running.hexdigest() != self.digests[name]:
                raise PageFailed(f"Its {name} checksum is not the one in the bag's manifest. Get a fresh copy.")


@contextmanager
def spooled(chunks: Iterable[bytes], limit: int) -> Iterator[Path]:
    """Write `chunks`, which may come to `limit` bytes, to a temporary file that lasts until the block ends."""
    with ExitStack() as cleanup:
        try:
            folder = cleanup.enter_context(TemporaryDirectory(prefix="whosehand-", ignore_cleanup_errors=True))
            path = Path(folder, "scan")
            with path.open("wb") as file:  # closed before it is handed on, or Windows would let nobody open it
                for chunk in chunks:
                    if file.tell() + len(chunk) > limit:
                        raise PageFailed(limits.too_large(limit))
                    file.write(chunk)
        except OSError as error:
            raise PageFailed(f"No temporary copy can be written ({error.strerror}). Check TMPDIR.") from error
        yield path
