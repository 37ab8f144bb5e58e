"""Counts for monitoring. They are kept here, not in each process, so that they outlast workers and need no Redis."""

import json
import math
from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from whosehand.catalogue.database import upsert
from whosehand.catalogue.schema import jobs, step_times, tasks

BOUNDS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, math.inf)
"""The upper ends, in seconds, of the buckets that step times are counted in."""

_COUNT_RUN = (
    update(step_times)
    .where(step_times.c.step == bindparam("name"), step_times.c.bucket == bindparam("index"))
    .values(runs=step_times.c.runs + 1, seconds=step_times.c.seconds + bindparam("taken"))
)


class StepTimes(NamedTuple):
    """How many runs of a step fell in each bucket, and how long they took in all."""

    runs: list[int]
    seconds: float


def count_run(connection: Connection, step: str, seconds: float) -> None:
    """Count one run of a step, and its time. Call it last in a transaction: every job shares these rows."""
    bucket = next(index for index, bound in enumerate(BOUNDS) if seconds <= bound)
    values = {"name": step, "index": bucket, "taken": seconds}
    if not connection.execute(_COUNT_RUN, values).rowcount:
        upsert(connection, step_times, [{"step": step, "bucket": bucket, "runs": 0, "seconds": 0.0}])
        connection.execute(_COUNT_RUN, values)


def times(connection: Connection) -> dict[str, StepTimes]:
    found: dict[str, StepTimes] = {}
    for step, bucket, runs, seconds in connection.execute(select(step_times).order_by(step_times.c.step)):
        so_far = found.get(step) or StepTimes([0] * len(BOUNDS), 0.0)
        so_far.runs[bucket] = runs
        found[step] = StepTimes(so_far.runs, so_far.seconds + seconds)
    return found


def task_counts(connection: Connection) -> Counter[tuple[str, bool]]:
    """Count the ready and running tasks, by state and by whether they are urgent."""
    counted = select(tasks.c.state, tasks.c.urgent, func.count()).where(tasks.c.state.in_(("ready", "running")))
    rows = connection.execute(counted.group_by(tasks.c.state, tasks.c.urgent))
    return Counter({(state, urgent): count for state, urgent, count in rows})


def job_counts(connection: Connection) -> Counter[str]:
    """Count the jobs by state."""
    rows = connection.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state))
    return Counter({state: count for state, count in rows})  # noqa: C416


def page_counts(connection: Connection) -> Counter[str]:
    """Count the pages of the jobs that have ended, by outcome."""
    totals: Counter[str] = Counter()
    for account, repeats in connection.execute(select(jobs.c.account, func.count()).group_by(jobs.c.account)):
        totals.update({outcome: count * repeats for outcome, count in json.loads(account).items()})
    return totals
