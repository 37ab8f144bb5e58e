"""Which ready tasks to send to a queue next, and which were sent but will never arrive."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from whosehand.catalogue import clock
from whosehand.catalogue.schema import jobs, tasks
from whosehand.catalogue.tasks import READY_COLUMNS, ReadyTask


class SentTask(NamedTuple):
    """A task that was sent, and that no worker has claimed."""

    id: int
    age: float
    """The seconds since it was sent."""


_WAITING = (tasks.c.state == "ready") & (tasks.c.urgent == bindparam("is_urgent"))
_UNSENT = (
    select(tasks.c.id).where(_WAITING, tasks.c.sent_at.is_(None)).order_by(tasks.c.depth.desc(), tasks.c.id)
).correlate_except(tasks)
_NEXT_JOBS = (
    select(jobs.c.id)
    .where(jobs.c.state == "running", _UNSENT.where(tasks.c.job_id == jobs.c.id).limit(1).scalar_subquery() > 0)
    .order_by(jobs.c.total - jobs.c.done, jobs.c.created)
    .limit(bindparam("room"))
)
_NEXT_TASKS = (
    _UNSENT.with_only_columns(*READY_COLUMNS)
    .where(tasks.c.job_id == bindparam("job"))
    .limit(bindparam("room"))
    .with_for_update(skip_locked=True)
)


def next_jobs(connection: Connection, urgent: bool, limit: int) -> list[str]:
    """Return the jobs that have tasks to send.

    The one with the fewest pages left is first, so none waits for a larger.
    """
    return list(connection.scalars(_NEXT_JOBS, {"is_urgent": urgent, "room": limit}))


def take(connection: Connection, job_ids: Collection[str], urgent: bool, limit: int) -> list[ReadyTask]:
    """Mark up to `limit` tasks as sent, job by job and deepest first, and return them for sending."""
    taken: list[ReadyTask] = []
    for job_id in job_ids:
        if room := limit - len(taken):
            found = connection.execute(_NEXT_TASKS, {"is_urgent": urgent, "job": job_id, "room": room})
            taken += [ReadyTask(*row) for row in found]
    marking = update(tasks).where(tasks.c.id.in_([task.id for task in taken]))
    connection.execute(marking.values(sent_at=clock.now(connection)))
    return taken


def sent(connection: Connection, urgent: bool) -> list[SentTask]:
    """List the tasks that a queue should be holding, newest first."""
    found = select(tasks.c.id, clock.now(connection) - tasks.c.sent_at).where(_WAITING, tasks.c.sent_at.is_not(None))
    newest_first = found.order_by(tasks.c.sent_at.desc(), tasks.c.id.desc())
    return [SentTask(*row) for row in connection.execute(newest_first, {"is_urgent": urgent})]


def unsend(connection: Connection, task_ids: Collection[int]) -> None:
    """Let tasks whose messages were lost be taken again."""
    lost = select(tasks.c.id).where(tasks.c.id.in_(task_ids), tasks.c.state == "ready")
    ids = connection.scalars(lost.with_for_update(skip_locked=True)).all()
    connection.execute(update(tasks).where(tasks.c.id.in_(ids)).values(sent_at=None))
