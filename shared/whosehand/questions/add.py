"""`add`: store pages without a writer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whosehand.questions import PAGE_COLUMNS, Question

if TYPE_CHECKING:
    from whosehand.catalogue.members import Member
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Give each page a row that says it was stored."""
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Stored

    twins = job_pages.same_scan_notes(cache.catalogue)

    def added(member: Member) -> Iterator[Result]:
        reason = twins.get((member.position, member.number), "")
        yield Result(Stored(**member.names, verdict="added", reason=reason, key=member.key), member.key)

    return job_pages.close(job_pages.each(added))


QUESTION = Question(
    kind="add",
    title="Store",
    help="Store unlabelled pages.",
    offer="Keep the pages, and ask later.",
    only_stores=True,
    any_method=True,
    rows_stand_alone=True,
    answer=answer,
    columns=(*PAGE_COLUMNS, "verdict", "reason", "turned"),
    layout="pages",
)
