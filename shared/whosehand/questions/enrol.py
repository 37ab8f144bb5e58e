"""`enrol`: store pages as references of their writers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.questions import PAGE_COLUMNS, Question

if TYPE_CHECKING:
    from whosehand.catalogue.members import Member
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    from whosehand.catalogue import references
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Stored

    twins = job_pages.same_scan_notes(cache.catalogue)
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


QUESTION = Question(
    kind="enrol",
    title="Enrol",
    help="Store references: pages whose writer is known.",
    offer="These pages are known to be someone's.",
    labelled=True,
    only_stores=True,
    any_method=True,
    takes_region=True,
    answer=answer,
    columns=(*PAGE_COLUMNS, "verdict", "reason"),
    layout="pages",
)
