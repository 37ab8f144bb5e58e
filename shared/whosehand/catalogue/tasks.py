"""The tasks of running jobs: a tree per job, in which a parent runs again once its children have ended."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Update, bindparam, delete, insert, select, update

from whosehand.catalogue import clock
from whosehand.catalogue.schema import jobs, tasks
from whosehand.settings import LEASE_SECONDS


@dataclass(frozen=True)
class NewTask:
    """A step, and what it is to work on."""

    step: str
    subject: str = ""
    payload: bytes | None = None


@dataclass(frozen=True)
class ReadyTask:
    """A task that can run now. Deeper tasks should go first, so that pages end before more are begun."""

    id: int
    job_id: str
    step: str
    subject: str
    urgent: bool
    depth: int


@dataclass(frozen=True)
class Task(ReadyTask):
    """A task under lease."""

    parent_id: int | None
    attempts: int
    holder: str
    payload: bytes | None


READY_COLUMNS = (tasks.c.id, tasks.c.job_id, tasks.c.step, tasks.c.subject, tasks.c.urgent, tasks.c.depth)
_FREE: dict[str, Any] = {"holder": None, "lease_until": None, "sent_at": None}

# Every task runs these while it holds a lock, and building a statement takes longer than running it.
_LOCK_JOB = select(jobs.c.id).where(jobs.c.id == bindparam("job")).with_for_update(key_share=True)
_DELETE = delete(tasks).where((tasks.c.id == bindparam("task")) | (tasks.c.parent_id == bindparam("task")))
_COUNT_DOWN = (
    update(tasks)
    .where(tasks.c.id == bindparam("task"))
    .values(children=tasks.c.children - 1)
    .returning(tasks.c.children)
)
_NEXT = (
    select(*READY_COLUMNS)
    .where(tasks.c.job_id == bindparam("job"), tasks.c.state == "ready")
    .order_by(tasks.c.urgent.desc(), tasks.c.depth.desc(), tasks.c.id)
    .limit(bindparam("most"))
)


def create_root(connection: Connection, job_id: str, root: NewTask, children: Sequence[NewTask], urgent: bool) -> None:
    """Give a job its first tasks."""
    state = "waiting" if children else "ready"
    values = {"job_id": job_id, "urgent": urgent, "depth": 0, "state": state, "children": len(children), **vars(root)}
    parent = ReadyTask(*connection.execute(insert(tasks).returning(*READY_COLUMNS), values).one())
    _add_children(connection, parent, children, urgent)


def claim(connection: Connection, task_id: int) -> Task | None:
    """Take a lease and count the attempt, unless the task has ended or another worker has it."""
    row = connection.execute(_claiming(clock.now(connection)), {"task": task_id, "by": uuid.uuid4().hex}).first()
    return Task(*row) if row else None


@cache
def _claiming(now: ColumnElement[float]) -> Update:
    return (
        update(tasks)
        .where(tasks.c.id == bindparam("task"), (tasks.c.state == "ready") | _lapsed(now))
        .values(state="running", attempts=tasks.c.attempts + 1, holder=bindparam("by"), lease_until=now + LEASE_SECONDS)
        .returning(*READY_COLUMNS, tasks.c.parent_id, tasks.c.attempts, tasks.c.holder, tasks.c.payload)
    )


def renew(connection: Connection, task: Task) -> bool:
    """Extend a lease; false if it has been lost."""
    return connection.execute(_renewing(clock.now(connection)), {"task": task.id, "by": task.holder}).rowcount == 1


@cache
def _renewing(now: ColumnElement[float]) -> Update:
    held = tasks.c.id == bindparam("task"), tasks.c.holder == bindparam("by")
    return update(tasks).where(*held).values(lease_until=now + LEASE_SECONDS)


def lock_if_leased(connection: Connection, task: Task) -> bool:
    """Lock the task's job until the transaction ends, and tell whether the task is still ours to finish."""
    connection.execute(_LOCK_JOB, {"job": task.job_id})
    return renew(connection, task)


def fan_out(
    connection: Connection, task: Task, children: Sequence[NewTask], then: NewTask, urgent: bool
) -> list[ReadyTask]:
    """Turn a held task into the reducer `then`, which waits for one or more new children."""
    connection.execute(delete(tasks).where(tasks.c.parent_id == task.id))
    waiting = {"state": "waiting", "children": len(children), "attempts": 0, "urgent": urgent, **vars(then), **_FREE}
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(waiting))
    return _add_children(connection, task, children, urgent)


def finish(
    connection: Connection, task: Task, output: bytes | None = None, failure: str | None = None
) -> list[ReadyTask]:
    """End a held task, keeping any output or failure for its reducer. The last child to end releases the reducer."""
    if output is None and failure is None:
        connection.execute(_DELETE, {"task": task.id})
    else:
        ended = {"state": "done", "payload": output, "failure": failure, **_FREE}
        connection.execute(update(tasks).where(tasks.c.id == task.id).values(ended))
    if connection.scalar(_COUNT_DOWN, {"task": task.parent_id}) != 0:
        return []
    parent = update(tasks).where(tasks.c.id == task.parent_id)
    return [ReadyTask(*connection.execute(parent.values(state="ready").returning(*READY_COLUMNS)).one())]


def outputs(connection: Connection, task: Task) -> list[tuple[bytes, str | None]]:
    """Return the output and failure of each of a reducer's children, in the order they were made."""
    found = select(tasks.c.payload, tasks.c.failure).where(tasks.c.parent_id == task.id).order_by(tasks.c.id)
    return [(payload, failure) for payload, failure in connection.execute(found)]


def parent_payload(connection: Connection, task: Task) -> bytes | None:
    """Return the input of a task's reducer, which all its children may share."""
    return connection.scalar(select(tasks.c.payload).where(tasks.c.id == task.parent_id))


def release(connection: Connection, task: Task) -> None:
    """Free a task that met an outage. That is no fault of its page, so the attempt does not count."""
    _free(connection, _held(task), attempts=tasks.c.attempts - 1)


def crashed(connection: Connection, task_id: int) -> None:
    """Free a task whose process is known to have died, without waiting for its lease."""
    _free(connection, (tasks.c.id == task_id) & (tasks.c.state == "running"))


def free_lapsed(connection: Connection) -> list[ReadyTask]:
    """Free the tasks whose workers have fallen silent. The attempt counts: the task may be what ended them."""
    found = select(*READY_COLUMNS).where(_lapsed(clock.now(connection))).with_for_update(skip_locked=True)
    if lapsed := [ReadyTask(*row) for row in connection.execute(found)]:
        _free(connection, tasks.c.id.in_([task.id for task in lapsed]))
    return lapsed


def take_over(connection: Connection, job_id: str) -> None:
    """Free the tasks of a run that was stopped as a whole."""
    _free(connection, (tasks.c.job_id == job_id) & (tasks.c.state == "running"), attempts=tasks.c.attempts - 1)


def ready(connection: Connection, job_id: str, limit: int) -> list[ReadyTask]:
    """Return the next tasks of a job."""
    return [ReadyTask(*row) for row in connection.execute(_NEXT, {"job": job_id, "most": limit})]


def drop(connection: Connection, job_id: str) -> None:
    """Forget a job's tasks. Workers that are at them will find their leases gone."""
    connection.execute(delete(tasks).where(tasks.c.job_id == job_id))


def _add_children(
    connection: Connection, parent: ReadyTask, children: Sequence[NewTask], urgent: bool
) -> list[ReadyTask]:
    if not children:
        return []
    shared = {"job_id": parent.job_id, "parent_id": parent.id, "depth": parent.depth + 1, "urgent": urgent}
    connection.execute(insert(tasks), [{**shared, "state": "ready", **vars(child)} for child in children])
    added = select(*READY_COLUMNS).where(tasks.c.parent_id == parent.id).order_by(tasks.c.id)
    return [ReadyTask(*row) for row in connection.execute(added)]


def _free(connection: Connection, which: ColumnElement[bool], **changes: Any) -> None:
    connection.execute(update(tasks).where(which).values(state="ready", **_FREE, **changes))


def _held(task: Task) -> ColumnElement[bool]:
    return (tasks.c.id == task.id) & (tasks.c.holder == task.holder)


def _lapsed(now: ColumnElement[float]) -> ColumnElement[bool]:
    return (tasks.c.state == "running") & (tasks.c.lease_until < now)
