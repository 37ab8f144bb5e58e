"""What a worker keeps at hand between tasks: the scan it has open, and the references it has prepared."""

import logging
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, overload

from whosehand.blobs.protocol import scan_key
from whosehand.buffers import give_back_memory
from whosehand.catalogue import signatures
from whosehand.catalogue.database import chunks
from whosehand.catalogue.reference_sets import Label, Part
from whosehand.errors import NotFound, PageFailed, SignatureLost, Unreachable
from whosehand.methods.protocol import Arrays, Gallery, Method, Page, Reference
from whosehand.pipeline.packing import unpack
from whosehand.reading.picture import Picture
from whosehand.reading.scans import Scan, open_scan
from whosehand.records.entries import Entry
from whosehand.shards.shard import Columns, RowMaker
from whosehand.shards.table import Table
from whosehand.stores import Stores

log = logging.getLogger(__name__)
T = TypeVar("T")
_KEPT = 3


class WorkerCache:
    """Fetches scans, signatures and prepared references for one thread, and keeps the latest between tasks."""

    def __init__(self, stores: Stores) -> None:
        self.catalogue, self.blobs = stores.catalogue, stores.blobs
        self._files = ExitStack()
        self._open: tuple[str | None, Scan] | None = None
        self._prepared: dict[Hashable, Any] = {}
        self._largest: dict[Hashable, Any] = {}
        self._tables: dict[tuple[str, str], Table] = {}
        self._shards = stores.shards
        self.saved_parts: dict[Hashable, Part] = {}
        """The parts of the references that it last fixed, by the state that they had."""
        self.loaded_parts: dict[Hashable, Any] = {}
        """The parts of the large set of references that it last scored with."""

    @cached_property
    def shard_folder(self) -> Path:
        if self._shards is None:
            self._shards = Path(tempfile.mkdtemp(prefix="whosehand-"))
            weakref.finalize(self, shutil.rmtree, self._shards, ignore_errors=True)
        return self._shards

    def table(self, version: str, name: str, columns: Columns, make: RowMaker) -> Table:
        """Open a table of the shards, with every signature that has been stored so far."""
        folder = self.shard_folder / version / name
        table = _kept(
            self._tables, (version, name), _KEPT, lambda: Table(folder, self.catalogue, version, columns, make)
        )
        table.refresh()
        return table

    def scan(self, checksum: str | None) -> Scan:
        """Open a scan. It stays open until another is asked for, so that a long PDF is fetched and parsed once."""
        if self._open is None or self._open[0] != checksum:
            self.close_scan()
            try:
                file = self._files.enter_context(self._fetch(checksum or ""))
            except NotFound:
                raise PageFailed("The scan has gone from the store. `whosehand check` says what to do.") from None
            self._open = checksum, self._files.enter_context(open_scan(file))
        return self._open[1]

    def _fetch(self, checksum: str) -> BinaryIO:
        """Fetch a scan from the store.

        Waiting out an outage costs nothing. But if the store is up, the same trouble would recur for ever.
        """
        try:
            return self.blobs.open(scan_key(checksum))
        except Unreachable:
            next(self.blobs.keys("nothing/"), None)
            self.blobs.stamp(scan_key("0" * 64))
        try:
            return self.blobs.open(scan_key(checksum))
        except Unreachable as error:
            log.warning("scan=%s: %s", checksum, error)
            raise PageFailed(f"{error} Mend that, and retry the job.") from error

    def close_scan(self) -> None:
        self._open = None
        self._files.close()

    def page(self, entry: Entry) -> tuple[Page, Picture]:
        """Read a page as methods take it, and the picture that relates its pixels to the scan's."""
        scan = self.scan(entry.checksum)
        try:
            return page_of(scan, entry)
        finally:
            if scan.page_count == 1:
                self.close_scan()

    def signatures(self, version: str, keys: Sequence[str]) -> Sequence[Arrays]:
        """Give the signatures of pages that have one, fetched as they are used."""
        return _Signatures(self, version, keys)

    def references(self, method: Method, labels: Sequence[Label]) -> list[Reference]:
        signed = self.signatures(method.version, [label.key for label in labels])
        return [Reference(label.writer, label.document, arrays) for label, arrays in zip(labels, signed, strict=True)]

    def as_references(self, method: Method, entries: Mapping[str, Entry]) -> list[Reference]:
        """Fetch labelled pages, given by key, as references of the writers that their entries name."""
        return self.references(method, [Label(e.writer or "", e.document or key, 1, key) for key, e in entries.items()])

    def gallery(self, method: Method, labels: Sequence[Label]) -> Gallery:
        """Prepare references for scoring, or reuse them."""
        name = "gallery", id(method), tuple(labels)
        return self.prepared(name, lambda: method.gallery(self.references(method, labels)))

    def prepared(self, name: Hashable, prepare: Callable[[], T]) -> T:
        """Prepare something costly, or reuse it for as long as it is among the last few used."""
        return _kept(self._prepared, name, _KEPT, prepare)

    def largest(self, name: Hashable, prepare: Callable[[], T]) -> T:
        """Prepare something that grows with the archive, or reuse it. There is room for one."""
        return _kept(self._largest, name, 1, prepare)

    def close_shards(self) -> None:
        self._tables, self._largest = {}, {}

    def make_room(self) -> None:
        """Let go of what grows with the archive."""
        self._largest, self.loaded_parts = {}, {}
        give_back_memory()


def _kept(held: dict[Any, T], name: Hashable, most: int, prepare: Callable[[], T]) -> T:
    value = held.pop(name, None)
    if value is None:
        while len(held) >= most:
            del held[next(iter(held))]
        value = prepare()
    held[name] = value
    return value


def page_of(scan: Scan, entry: Entry) -> tuple[Page, Picture]:
    """Read the page or region that an entry names, with its words."""
    picture = scan.read(entry.page or 1, entry.region)
    height, width = picture.pixels.shape
    words = (
        [(entry.word, (0, 0, width, height))] if entry.word else [(w.text, picture.box(w.region)) for w in entry.words]
    )
    return Page(picture.pixels, tuple((text, box) for text, box in words if box[2] and box[3])), picture


class _Signatures(Sequence[Arrays]):
    def __init__(self, cache: WorkerCache, version: str, keys: Sequence[str]) -> None:
        self._cache, self._version, self._keys = cache, version, keys

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> Arrays: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Arrays]: ...
    def __getitem__(self, index: int | slice) -> Arrays | Sequence[Arrays]:
        if isinstance(index, slice):
            return _Signatures(self._cache, self._version, self._keys[index])
        return self._fetch([self._keys[index]])[0]

    def __iter__(self) -> Iterator[Arrays]:
        for chunk in chunks(self._keys):
            yield from self._fetch(chunk)

    def _fetch(self, keys: Sequence[str]) -> list[Arrays]:
        with self._cache.catalogue.reading() as connection:
            packed = signatures.arrays(connection, self._version, keys)
        if not packed.keys() >= set(keys):
            raise SignatureLost(self._version)
        return [self._unpack(key, packed[key]) for key in keys]

    def _unpack(self, key: str, packed: bytes) -> Arrays:
        try:
            return unpack(packed)
        except (zlib.error, EOFError, TypeError, ValueError) as error:
            raise SignatureLost(self._version, key) from error
