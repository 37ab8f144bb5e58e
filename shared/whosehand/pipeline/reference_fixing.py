"""Fixes the references that a job scores with, so that all its pages meet the same, whatever is enrolled meanwhile."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, reference_sets, references, signatures, writers
from whosehand.catalogue.database import lock
from whosehand.catalogue.reference_sets import MOST_PARTS, Label, Part
from whosehand.errors import UnusableInput
from whosehand.pipeline.job_pages import read_pages
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.records.rows import Stored

_Fixed = tuple[str | None, list[Stored]]
"""The digest of the references, if there are any, and the pages that are of no use."""


def fixing(cache: WorkerCache, job: Job) -> Callable[[Connection], None]:
    """Prepare the write that enrols a job's known pages and fixes those or, if it has none, all the references."""
    with cache.catalogue.reading() as connection:
        known = members.known(connection, job.id)
    job_pages = read_pages(cache, job, known)
    fit, refusals = job_pages.labelled(known)

    def fix(connection: Connection) -> None:
        lock(connection, "labels")
        if known:
            digest, unused = _of_known(connection, job, fit, list(filter(None, refusals)))
        else:
            digest, unused = _of_archive(connection, cache, job_pages.version)
        if digest is None:
            cause = f" For instance {unused[0].id}: {unused[0].reason}" if unused else ""
            raise UnusableInput(f"None of the known pages can serve as a reference.{cause}")
        reference_sets.note_use(connection, digest, job.id)
        jobs.set_reference_set(connection, job.id, digest)
        jobs.set_unused(connection, job.id, unused)

    return fix


def _of_known(connection: Connection, job: Job, fit: Mapping[str, Entry], refusals: Sequence[Stored]) -> _Fixed:
    references.enrol(connection, job.id, fit)
    label_of, names = references.writers_of(connection, fit), writers.names(connection)
    reason = "A decision that it is no reference still stands. See `whosehand decisions`."
    refused = [Stored(**fit[key].names, verdict="added", reason=reason, key=key) for key in fit if key not in label_of]
    labels = [
        Label(names.head(names.id(writer)), fit[key].document or key, fit[key].page or 1, key)
        for key, writer in label_of.items()
    ]
    return reference_sets.save(connection, labels) if labels else None, [*refusals, *refused]


def _of_archive(connection: Connection, cache: WorkerCache, version: str) -> _Fixed:
    """Store the archive's references. Of many, only the parts that have changed since this worker last did are read."""
    names, stamps, unread = (
        writers.names(connection),
        references.stamps(connection),
        references.unread(connection, version),
    )
    entries, statuses = pages.entries(connection, unread), signatures.statuses(connection, version, unread)
    unused = [Stored(**entries[key].names, **statuses[key]._asdict(), key=key) for key in unread]

    def labels(part: int | None = None) -> list[Label]:
        found = references.signed(connection, version, part)
        return [Label(names.head(names.id(writer)), document, page, key) for key, writer, document, page in found]

    if reference_sets.count_parts(sum(count for count, _ in stamps.values()) - len(unread)) < MOST_PARTS:
        return reference_sets.save(connection, few) if (few := labels()) else None, unused
    renamings, lacking = writers.renamings(connection), defaultdict[int, list[str]](list)
    for key in unread:
        lacking[reference_sets.part_of(key)].append(key)
    states = [(version, renamings, number, stamps.get(number), *lacking[number]) for number in range(MOST_PARTS)]
    still_whole = reference_sets.whole(connection, cache.saved_parts.values())
    parts: list[Part] = []
    for number, state in enumerate(states):
        part = cache.saved_parts.get(state)
        expected = stamps.get(number, (0, 0))[0] - len(lacking[number])  # it has fewer while some are not yet signed
        if part is None or part not in still_whole or part.size != expected:
            part = reference_sets.save_part(connection, labels(number))
        parts.append(part)
    cache.saved_parts = dict(zip(states, parts, strict=True))
    return reference_sets.save_parts(connection, parts) if any(part.size for part in parts) else None, unused
