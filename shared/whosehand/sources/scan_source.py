"""Declares what gathering gives back: the scans that were found, and the files that were passed over."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from whosehand.records.entries import Entry, LayoutName, LeftOut

Fetch = Callable[[], AbstractContextManager[Path]]


class EarlierDownload(NamedTuple):
    """What a scan's address gave when it was last fetched."""

    checksum: str
    is_current: Callable[[], bool]
    """May ask the server, and so raise `PageFailed`."""


class LayoutSource(NamedTuple):
    """A PAGE or ALTO file that describes a scan."""

    file: "ScanSource"
    format: LayoutName
    pages: tuple[int, ...]
    """For each of its pages, the number within the scan."""


@dataclass(frozen=True, slots=True)
class ScanSource:
    """One entry, and the way to its scan's bytes. Entries with the same `source` have the same bytes."""

    entry: Entry
    path: Path | None
    """Set where the scan is a plain local file that needs no check, so that it can be read in place."""
    fetch: Fetch
    """`with found.fetch() as path` gives a local file with the scan's bytes, or raises `PageFailed`. Thread-safe."""
    earlier: Callable[[], EarlierDownload | None] | None = None
    """Set where the scan is on the web."""
    layouts: tuple[LayoutSource, ...] = ()


@dataclass(frozen=True)
class Gathered:
    """Everything that the user named, in their order. Close it after the last fetch."""

    found: list[ScanSource]
    left_out: list[LeftOut]
    resources: ExitStack = field(default_factory=ExitStack, repr=False, compare=False)

    def close(self) -> None:
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
