"""The references that a job has fixed, made ready for scoring."""

from collections.abc import Container, Sequence
from typing import NamedTuple, Protocol

from whosehand import settings
from whosehand.catalogue import jobs, pages, reference_sets, slots
from whosehand.catalogue.database import chunks
from whosehand.catalogue.reference_sets import Label
from whosehand.matching.copies import SameInk
from whosehand.methods.protocol import Arrays, FindsCopies, Gallery, Method
from whosehand.methods.registry import DEFAULT_METHOD, method_for
from whosehand.pipeline.large.references import LargeReferences
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job


class _FindsSameInk(Protocol):
    def with_page(self, entry: Entry) -> set[int]: ...
    def with_own(self, index: int) -> set[int]: ...


class FixedReferences(NamedTuple):
    """A set of references. `gallery` and `same_ink` know them by their indices in `labels`."""

    digest: str
    labels: Sequence[Label]
    keys: Container[str | None]
    gallery: Gallery
    same_ink: _FindsSameInk

    def own_ink(self, question: Sequence[Entry], arrays: Sequence[Arrays]) -> set[int]:
        """Find the references that are no evidence: the pages themselves, their regions and their other copies."""
        own = {index for entry in question for index in self.same_ink.with_page(entry)}
        if isinstance(self.gallery, FindsCopies):
            copies = {copy for each in arrays for copy in self.gallery.copies(each)}
            own.update(index for copy in copies for index in self.same_ink.with_own(copy))
        return own


def of_job(cache: WorkerCache, job: Job) -> FixedReferences | None:
    """Prepare a job's references, or reuse them. Gives None if it has fixed none."""
    method = method_for(job.options)
    with cache.catalogue.reading() as connection:
        if (digest := jobs.reference_set(connection, job.id)) is None:
            return None
        parts, epoch = reference_sets.parts_of(connection, digest), slots.of_version(connection, method.version).epoch
    size = sum(part.size for part in parts)
    state = digest, size, epoch  # a set keeps its digest when a page is erased, and when that page comes back
    if size <= settings.IN_MEMORY or job.options.method != DEFAULT_METHOD:
        return cache.prepared(("references", id(method), *state), lambda: _in_memory(cache, method, digest))
    large = cache.largest(state, lambda: LargeReferences(cache, method.version, parts))
    return FixedReferences(digest, large.labels, large.keys, large.gallery, large)


def _in_memory(cache: WorkerCache, method: Method, digest: str) -> FixedReferences:
    with cache.catalogue.reading() as connection:
        labels, same_ink = reference_sets.load(connection, digest), SameInk()
        for chunk in chunks(label.key for label in labels):
            entries = pages.entries(connection, chunk)
            for key in chunk:
                same_ink.add(entries[key])
    gallery = method.gallery(cache.references(method, labels))
    return FixedReferences(digest, labels, {label.key for label in labels}, gallery, same_ink)
