"""`enrol`: store pages as references of their writers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.questions import NEW_WRITER, PAGE_COLUMNS, Question

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from whosehand.catalogue.members import Member
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.standing.pages import Standing


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Enrol as the job ends, in the same transaction, so that a job that was cancelled enrols nothing."""
    from whosehand.catalogue import references, standing, writers
    from whosehand.catalogue.database import lock
    from whosehand.catalogue.results import Result
    from whosehand.pipeline.outcome import Outcome
    from whosehand.records.rows import Stored

    twins = job_pages.same_scan_notes(cache.catalogue)
    fit, refusals = job_pages.labelled(job_pages.asked)
    turns = job_pages.turns

    def record(connection: Connection) -> None:
        lock(connection, "labels")
        names, before = writers.names(connection), standing.of_pages(connection, fit)
        references.enrol(connection, job_pages.job.id, fit)
        after = references.writers_of(connection, fit)

        def row(member: Member) -> Stored:
            key, given = member.key or "", member.entry.writer or ""
            writer = names.name(names.id(given))
            if after.get(key) != writer:
                reason = f"It was not enrolled as {writer}'s: a decision or a later label still stands."
                reason += f" It is a reference of {after[key]}." if key in after else ""
                return Stored(**member.names, verdict="added", reason=f"{reason} See `whosehand decisions`.", key=key)
            remarks = [
                _overruled(before[key], writer) or twins.get((member.position, member.number)),
                f"{given} is now called {writer}." if given != writer else None,
            ]
            return Stored(**member.names, verdict="enrolled", reason=" ".join(filter(None, remarks)), key=key)

        pairs = zip(job_pages.asked, refusals, strict=True)
        rows = [(refusal or row(member), member.key or "") for member, refusal in pairs]
        job_pages.end(
            connection, [Result(row.model_copy(update={"turned": turns.get(key)}), key or None) for row, key in rows]
        )

    return Outcome([record])


def _overruled(before: Standing, writer: str) -> str | None:
    if before.writer not in (None, writer):
        return f"It was {'a reference of' if before.is_reference else 'attributed to'} {before.writer} until now."
    if writer in before.rejections:
        return f"{before.rejections[writer].person} had rejected it as {writer}'s."
    return None


QUESTION = Question(
    kind="enrol",
    title="Enrol",
    help="Store references: pages whose writer is known.",
    offer="These pages are known to be someone's.",
    labelled=True,
    only_stores=True,
    enrols=True,
    rows_stand_alone=True,
    any_method=True,
    takes_region=True,
    options=(NEW_WRITER,),
    answer=answer,
    columns=(*PAGE_COLUMNS, "verdict", "reason", "turned"),
    layout="pages",
)
