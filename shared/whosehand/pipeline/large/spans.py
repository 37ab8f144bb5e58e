"""Cuts a job's pages into spans, whose rows different tasks store. Each page has its own stretch of positions."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby, islice

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import members, results, slots
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import SignatureLost
from whosehand.methods.protocol import Arrays
from whosehand.pipeline.earlier_rows import page_of_row
from whosehand.pipeline.job_pages import JobPages, read_pages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.unanswered import unanswered
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import question_for
from whosehand.records.jobs import Job


def sharing_out(
    cache: WorkerCache, job: Job, step: Step, size: int, stride: int, shared: Arrays | None = None
) -> Outcome:
    """Fan out into a task for each `size` pages that were asked about, and then end the job.

    Args:
        stride: The most rows that a page can have.
        shared: What `shared_by_parent` gives those tasks.
    """
    with cache.catalogue.reading() as connection:
        starts = list(islice(members.places(connection, job.id), 0, None, size))
    children = [
        NewTask(step, f"pages-from-{at * size + 1}", pack({"span": np.array([*start, size, at * size, stride])}))
        for at, start in enumerate(starts)
    ]
    then = NewTask(Step.CLOSE_JOB, payload=pack(shared or {}))
    return Outcome([partial(_move_earlier_rows, job=job, stride=stride)], children or [NewTask(Step.JOIN)], then)


def pages_of(cache: WorkerCache, job: Job, task: Task) -> JobPages:
    """Fetch the pages of a task's span."""
    position, number, size, _, _ = unpack(task.payload or b"")["span"].tolist()
    with cache.catalogue.reading() as connection:
        own = members.starting_at(connection, job.id, position, number, size)
    return read_pages(cache, job, own)


def slots_of(cache: WorkerCache, job_pages: JobPages, version: str, below: int) -> dict[str, int]:
    """Give the slots of a span's signed pages, in the order of their keys.

    Raises:
        SignatureLost: One is not `below` the count that the job began with. Another job has signed that page since.
    """
    keys = {key for _, key in job_pages.signed}
    with cache.catalogue.reading() as connection:
        found = slots.of_pages(connection, version, keys)
    if sum(slot < below for slot in found.values()) < len(keys):
        raise SignatureLost(version)
    return dict(sorted(found.items()))


def storing(job_pages: JobPages, task: Task, answer: Callable[[Member], Iterable[Result]]) -> Outcome:
    """Give the outcome that stores the rows of a task's span, but for pages that had theirs before a retry."""
    *_, first, stride = unpack(task.payload or b"")["span"].tolist()
    job, rows, outcomes = job_pages.job, dict[int, list[results.Prepared]](), dict[int, str]()
    for place, member in enumerate(job_pages.asked, first):
        status = job_pages.status(member)
        outcomes[place] = status.verdict
        found = answer(member) if status.verdict == "read" else filter(None, [unanswered(job, member, *status)])
        numbered = enumerate(map(job_pages.with_turn, found), place * stride)
        rows[place] = [results.prepared(job.id, position, row) for position, row in numbered]

    def record(connection: Connection) -> None:
        span = range(first * stride, (first + len(rows)) * stride)
        finished = {position // stride for position in results.finished_positions(connection, job.id, span)}
        results.add_prepared(connection, job.id, (row for at in rows if at not in finished for row in rows[at]))
        for outcome, run in groupby(rows, lambda place: None if place in finished else outcomes[place]):
            if outcome:
                alike = [job_pages.asked[place - first] for place in run]
                members.set_outcome_between(connection, job.id, alike[0], alike[-1], outcome)

    return Outcome([record])


def _move_earlier_rows(connection: Connection, job: Job, stride: int) -> None:
    """Move the rows that were finished before a retry to their pages' positions, and drop those that failed.

    Rows that depend on each other are all dropped. A job has them if it went back to its first step.
    """
    if not question_for(job.kind).rows_stand_alone:
        if results.take_all(connection, job.id, job.kind):
            members.set_every_outcome(connection, job.id, None)
        return
    earlier: dict[tuple[object, ...], list[Result]] = {}
    for result in results.take_all(connection, job.id, job.kind):
        if result.verdict != "failed":
            earlier.setdefault(page_of_row(result), []).append(result)
    pages = ((*each.names.values(), each.key) for each in members.asked(connection, job.id)) if earlier else ()
    moved = [
        row for place, page in enumerate(pages) for row in enumerate(earlier.pop(page, [])[:stride], place * stride)
    ]
    results.add(connection, job.id, moved)
