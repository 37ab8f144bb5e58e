"""The model that each job is done with, and when a worker that has it was last at the job."""

from functools import cache

from sqlalchemy import ColumnElement, Connection, Update, bindparam, select, update

from whosehand.catalogue import clock
from whosehand.catalogue.schema import jobs, tasks
from whosehand.catalogue.tasks import Task
from whosehand.records.jobs import Options


def record(connection: Connection, job_id: str, model: str) -> None:
    """Note that a worker with this model is at a job."""
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(model=model, model_seen=clock.now(connection)))


def touch(connection: Connection, job_id: str) -> None:
    """Note that a worker with the job's model has just ended one of its tasks."""
    connection.execute(_touching(clock.now(connection)), {"job": job_id})


@cache
def _touching(now: ColumnElement[float]) -> Update:
    return update(jobs).where(jobs.c.id == bindparam("job")).values(model_seen=now)


def vacate(connection: Connection, job_id: str) -> None:
    """Note that the workers who were at a job have gone, so that others need not wait for them."""
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(model_seen=None))


def is_attended(connection: Connection, task: Task, seconds: float) -> bool:
    """Tell whether another worker holds a task of the same job, or has ended one within so many seconds."""
    now = clock.read(connection)
    seen = connection.scalar(select(jobs.c.model_seen).where(jobs.c.id == task.job_id))
    held = select(tasks.c.id).where(
        tasks.c.job_id == task.job_id, tasks.c.state == "running", tasks.c.lease_until > now, tasks.c.id != task.id
    )
    return seen is not None and (seen > now - seconds or connection.scalar(held.limit(1)) is not None)


def of_running_jobs(connection: Connection) -> set[str]:
    found = select(jobs.c.model).where(jobs.c.state == "running", jobs.c.model.is_not(None))
    return set(connection.scalars(found))


def ever_asked(connection: Connection) -> list[Options]:
    """List each set of options that the archive's jobs have."""
    return list(map(Options.model_validate_json, connection.scalars(select(jobs.c.options).distinct())))
