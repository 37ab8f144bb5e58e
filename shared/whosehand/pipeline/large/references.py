"""More references than memory holds. A worker keeps some 400 bytes of each, and reads the rest from the shards."""

import hashlib
from collections.abc import Callable, Container, Sequence
from functools import partial
from sys import intern
from typing import Generic, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from whosehand.catalogue import pages, reference_sets, slots
from whosehand.catalogue.reference_sets import Label, Part
from whosehand.errors import SignatureLost
from whosehand.matching.candidates import COHORT
from whosehand.matching.copies import SameInk, places_of
from whosehand.matching.profiles import Labels
from whosehand.matching.shortlist import ByWriter, Fetch, ManyCandidates
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.gallery import numbered
from whosehand.methods.strokes.large_gallery import Cohort, LargeGallery
from whosehand.pipeline.large import tables
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry

T = TypeVar("T")


class _Part(NamedTuple):
    """One part of a reference set, in the order of its keys."""

    keys: NDArray[np.bytes_]
    writers: list[str]
    documents: list[str]
    """Empty where a page is its own."""
    pages: NDArray[np.int32]
    writer_hashes: NDArray[np.int64]
    places: NDArray[np.int64]
    """The hashes of `places_of` each."""
    slots: NDArray[np.int32]
    signs: NDArray[np.uint8]
    epoch: str = ""
    """That of the signatures, when `slots` were last known to be right."""


class _Computed(Sequence[T], Generic[T]):
    """A sequence whose items are worked out as they are asked for."""

    def __init__(self, count: int, item: Callable[[int], T]) -> None:
        self._count, self._item = count, item

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        chosen = range(self._count)[index]
        return list(map(self._item, chosen)) if isinstance(chosen, range) else self._item(chosen)


class _Keys(Container[str | None]):
    def __init__(self, parts: Sequence[_Part]) -> None:
        self._parts = parts

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key.encode() in self._parts[reference_sets.part_of(key, len(self._parts))].keys


class LargeReferences:
    """A reference set in the order of its keys, with its gallery. Only the parts that are new to the worker are read.

    Writers are numbered by the hashes of their ids. So the first are a fair sample, which a new writer seldom joins.
    """

    def __init__(self, cache: WorkerCache, version: str, wanted: Sequence[Part]) -> None:
        self._cache, self._version, self._table = cache, version, tables.vectors(cache, version)
        self._table.prepare()
        names = [(version, *each) for each in wanted]
        held = cache.loaded_parts = {name: cache.loaded_parts[name] for name in names if name in cache.loaded_parts}
        for name, each in zip(names, wanted, strict=True):
            part = held[name] if name in held and self._still_stands(held[name]) else self._load(each.name)
            held[name] = part._replace(epoch=self._table.now.epoch)
        parts: list[_Part] = [held[name] for name in names]
        self._parts, self._starts = parts, np.cumsum([0, *(len(part.keys) for part in parts)])
        self._places = np.concatenate([part.places for part in parts])
        self.keys, self.labels = _Keys(parts), _Computed(int(self._starts[-1]), partial(_label, parts, self._starts))

        by_writer = ByWriter(np.unique(np.concatenate([part.writer_hashes for part in parts]), return_inverse=True)[1])
        fetch = tables.fetching(self._table, np.concatenate([part.slots for part in parts]))
        in_cohort, labels = np.arange(min(len(by_writer.sizes), COHORT)), self.labels
        cohort = self._cohort(fetch, by_writer, by_writer.sample(in_cohort))
        writers = _Computed(len(by_writer.sizes), lambda writer: labels[by_writer.of(writer)[0]].writer)
        many = ManyCandidates(lambda indices: cohort.centre(fetch(indices)), by_writer, cohort.candidates, in_cohort)
        signatures = partial(_signatures, cache, version, labels)
        self.gallery = LargeGallery(writers, many, cohort, [part.signs for part in parts], signatures)

    def with_page(self, entry: Entry) -> set[int]:
        """Find the references that show a page's own ink, going by their entries."""
        one, other = map(hash, places_of(entry))
        near = np.flatnonzero((self._places[:, 0] == one) | (self._places[:, 1] == other)).tolist()
        return {near[at] for at in SameInk(self._entries(near)).with_page(entry)}

    def with_own(self, index: int) -> set[int]:
        return self.with_page(*self._entries([index])) | {index}

    def _entries(self, indices: Sequence[int]) -> list[Entry]:
        keys = [self.labels[index].key for index in indices]
        with self._cache.catalogue.reading() as connection:
            found = pages.entries(connection, keys)
        return [found[key] for key in keys]

    def _cohort(self, fetch: Fetch, by_writer: ByWriter, chosen: Labels) -> Cohort:
        labels = tuple(self.labels[index] for index in chosen.tolist())

        def learn() -> Cohort:
            _, documents = numbered([label.document for label in labels])
            signatures = self._cache.signatures(self._version, [label.key for label in labels])
            return Cohort(fetch(chosen), by_writer.labels[chosen], documents, signatures)

        return self._cache.prepared(("cohort", self._version, labels), learn)

    def _still_stands(self, part: _Part) -> bool:
        """Tell whether a part's pages have kept their slots, which they do unless a signature of theirs has gone."""
        now = self._table.now
        return part.epoch == now.epoch or (
            part.slots.max(initial=-1) < now.slots and np.array_equal(self._table.take("key", part.slots), part.keys)
        )

    def _load(self, name: str) -> _Part:
        with self._cache.catalogue.reading() as connection:
            labels = reference_sets.load_part(connection, name)
            keys = [label.key for label in labels]
            entries, slot_of = pages.entries(connection, keys), slots.of_pages(connection, self._version, keys)
        if len(slot_of) < len(keys):
            raise SignatureLost(self._version)
        theirs = np.array([slot_of[key] for key in keys], np.int32)
        return _Part(
            np.array(keys, "S32"),
            [intern(label.writer) for label in labels],
            [intern("" if label.document == label.key else label.document) for label in labels],
            np.array([label.page for label in labels], np.int32),
            np.frombuffer(b"".join(hashlib.sha256(label.writer.encode()).digest()[:8] for label in labels), "<i8"),
            np.array([list(map(hash, places_of(entries[key]))) for key in keys], np.int64).reshape(-1, 2),
            theirs,
            self._table.take("signs", theirs),
        )


def _label(parts: Sequence[_Part], starts: Labels, index: int) -> Label:
    number = int(starts.searchsorted(index, "right")) - 1
    part, row = parts[number], index - starts[number]
    key = part.keys[row].decode()
    return Label(part.writers[row], part.documents[row] or key, int(part.pages[row]), key)


def _signatures(cache: WorkerCache, version: str, labels: Sequence[Label], indices: Labels) -> list[Arrays]:
    return list(cache.signatures(version, [labels[index].key for index in indices.tolist()]))
