"""The root of every job: once all the pages that it needs are signed, it hands over to the answer for its kind."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from whosehand.catalogue import hands, jobs, members, pages, references, signatures
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.pipeline import planning
from whosehand.pipeline.answers import alike, identify, labelled, stored
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.page_steps import versions
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Job, Kind, State
from whosehand.settings import URGENT_ENTRIES

_ANSWERS: dict[Kind, Callable[[WorkerCache, JobPages], Outcome]] = {
    "identify": identify.plan,
    "enrol": stored.enrol,
    "add": stored.add,
    "similar": alike.similar,
    "group": alike.group,
    "changes": alike.changes,
    "compare": alike.compare,
    "evaluate": labelled.evaluate,
    "audit": labelled.audit,
}


def answer_job(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Pages that this method or model has not seen, such as references enrolled under another, are signed first."""
    with cache.catalogue.reading() as connection:
        own = members.of_job(connection, job.id)
        keys = {member.key for member in own if member.key}
        others = sorted(_other_pages(connection, job, has_known=any(member.known for member in own)) - keys)
        needed = [*sorted(keys), *others]
        statuses = [signatures.statuses(connection, version, needed) for version in versions(job)]
    unsigned = [key for key in needed if any(key not in found for found in statuses)]
    if not unsigned:
        unread = {key: status for found in statuses for key, status in found.items() if status.verdict != "read"}
        return _ANSWERS[job.kind](cache, JobPages(job, own, others, statuses[0] | unread))
    return Outcome(
        [partial(jobs.advance, job_id=job.id, total=len(unsigned))],
        children=[NewTask(Step.SIGN_PAGE, key) for key in unsigned],
        then=NewTask(Step.ANSWER_JOB),
        bulk=len(unsigned) > URGENT_ENTRIES,
    )


def close_job(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    return Outcome([partial(jobs.end, job_id=job.id, state="done")])


def join(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Its children have done all the work."""
    return Outcome()


def fail_job(job: Job, state: State, reason: str) -> Outcome:
    return Outcome([partial(planning.abandon, job=job, state=state, reason=reason)])


def _other_pages(connection: Connection, job: Job, has_known: bool) -> set[str]:
    """The archive's pages that the answer draws on."""
    if job.kind == "identify" and not has_known:
        return set(references.keys(connection))
    if job.kind == "similar":
        return set(pages.keys(connection))
    if job.kind == "group":
        return set(hands.grouped(connection))
    return set()
