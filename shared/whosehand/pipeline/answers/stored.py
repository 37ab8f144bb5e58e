"""`enrol` and `add`: keep pages, with or without a writer."""

from collections.abc import Iterator

from whosehand.catalogue import pages, references
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.rows import Stored


def add(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    twins = _twins(cache, job_pages)

    def added(member: Member) -> Iterator[Result]:
        reason = twins.get((member.position, member.number), "")
        yield Result(Stored(**member.names, verdict="added", reason=reason, key=member.key), member.key)

    return job_pages.close(job_pages.each(added))


def enrol(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    twins = _twins(cache, job_pages)
    fit, refusals = job_pages.labelled(job_pages.asked)
    with cache.catalogue.writing() as connection:
        before = references.writers_of(connection, fit)
        references.enrol(connection, fit)
        after = references.writers_of(connection, fit)

    def enrolled(member: Member) -> Stored:
        key, writer = member.key or "", member.entry.writer
        reason = twins.get((member.position, member.number), "")
        if after.get(key) != writer:
            reason = f"A decision says that it is not {writer}'s, and still stands. See `whosehand decisions`."
        elif before.get(key, writer) != writer:
            reason = f"It was a reference of {before[key]} until now."
        return Stored(**member.names, verdict="enrolled", reason=reason, key=key)

    pairs = zip(job_pages.asked, refusals, strict=True)
    return job_pages.close(Result(refusal or enrolled(member), member.key) for member, refusal in pairs)


def _twins(cache: WorkerCache, job_pages: JobPages) -> dict[tuple[int, int], str]:
    """A note for each page whose bytes came earlier in this job, or before it under another name."""
    with cache.catalogue.reading() as connection:
        stored = pages.entries(connection, {key for _, key in job_pages.signed})
    own = {(key, member.entry.id) for member, key in job_pages.signed}
    first = {key: entry.id for key, entry in stored.items() if (key, entry.id) not in own}
    notes = {}
    for member, key in job_pages.signed:
        if key in first:
            notes[member.position, member.number] = f"The same scan as {first[key]}."
        first.setdefault(key, member.entry.id)
    return notes
