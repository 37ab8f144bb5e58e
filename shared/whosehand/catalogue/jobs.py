"""Jobs and their progress."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, RowMapping, bindparam, select, update

from whosehand.catalogue import clock, decisions, members
from whosehand.catalogue.database import upsert
from whosehand.catalogue.schema import job_keys, jobs
from whosehand.errors import NotFound, UsageError
from whosehand.records.entries import LeftOut
from whosehand.records.jobs import Job, Request, State
from whosehand.records.rows import Stored

_LISTS = ("unused", "left_out")
_BRIEF = [column for column in jobs.c if column.name in Job.model_fields and column.name not in _LISTS]
_GET = select(*_BRIEF).where(jobs.c.id == bindparam("id"))
_ADVANCE = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"))
    .values(done=jobs.c.done + bindparam("more_done"), total=jobs.c.total + bindparam("more_in_all"))
)


def create(connection: Connection, request: Request, fingerprint: str, key: str | None) -> tuple[str, bool]:
    """Find or create the job for a request, and return its id and whether it is new.

    A request is a repeat if it has the key of an earlier one, or if the very same request is still running.
    """
    running = select(jobs.c.id).where(jobs.c.fingerprint == fingerprint, jobs.c.state == "running")
    claim = f"key:{key}" if key else f"running:{fingerprint}"
    holder = select(jobs.c.id, jobs.c.fingerprint)
    earlier = holder.where(jobs.c.claim == claim).union_all(holder.join(job_keys).where(job_keys.c.key == key))
    taken = connection.execute(earlier).first()
    if not taken and (same := connection.scalar(running.limit(1))):
        upsert(connection, job_keys, [{"key": key, "job_id": same}] if key else [])
        return same, False
    job_id, now = uuid.uuid4().hex[:12], clock.read(connection)
    values = {
        "id": job_id,
        "fingerprint": fingerprint,
        "claim": claim,
        "kind": request.kind,
        "options": request.options.model_dump_json(),
        "state": "running",
        "created": now,
        "asked_at": now,
        "after_decision": decisions.newest_id(connection),
        "total": 0,
        "done": 0,
        "left_out": TypeAdapter(tuple[LeftOut, ...]).dump_json(request.left_out).decode(),
    }
    upsert(connection, jobs, [] if taken else [values])
    winner = taken or connection.execute(earlier).all()[0]
    if winner.fingerprint != fingerprint:
        raise UsageError(f"The key {key} was used for a different request, job {winner.id}. Use a new key.")
    return winner.id, winner.id == job_id


def get(connection: Connection, job_id: str, *, lock: bool = False, lists: bool = True) -> Job:
    """Fetch a job. Its lists of unused pages and left-out files, which may be long, come once it has ended."""
    row = connection.execute(_GET.with_for_update(key_share=True) if lock else _GET, {"id": job_id}).mappings().first()
    if row is None:
        raise NotFound(f"There is no job {job_id}. `whosehand jobs` lists them.")
    if row["state"] == "running" or not lists:
        return _job(row)
    texts = connection.execute(select(*jobs.c[_LISTS]).where(jobs.c.id == job_id)).mappings().one()
    return _job(row, **{name: json.loads(text) for name, text in texts.items()})


def latest(connection: Connection, limit: int, before: str | None = None, kind: str | None = None) -> list[Job]:
    """List jobs, newest first, without their long lists."""
    found = select(*_BRIEF).order_by(jobs.c.created.desc()).limit(limit)
    if before:
        found = found.where(jobs.c.created < select(jobs.c.created).where(jobs.c.id == before).scalar_subquery())
    if kind:
        found = found.where(jobs.c.kind == kind)
    return [_job(row) for row in connection.execute(found).mappings()]


def running(connection: Connection) -> list[str]:
    """Return the ids of the jobs that have not ended, oldest first."""
    return list(connection.scalars(select(jobs.c.id).where(jobs.c.state == "running").order_by(jobs.c.created)))


def advance(connection: Connection, job_id: str, *, done: int = 0, total: int = 0) -> None:
    connection.execute(_ADVANCE, {"job": job_id, "more_done": done, "more_in_all": total})


def set_unused(connection: Connection, job_id: str, unused: Sequence[Stored]) -> None:
    _change(connection, job_id, unused=json.dumps([page.model_dump(mode="json") for page in unused]))


def unused(connection: Connection, job_id: str) -> list[Stored]:
    """Return what `set_unused` stored, even while the job is running."""
    listed = connection.execute(select(jobs.c.unused).where(jobs.c.id == job_id)).scalar_one()
    return list(map(Stored.model_validate, json.loads(listed)))


def end(connection: Connection, job_id: str, state: State, error: str | None = None) -> None:
    _change(connection, job_id, state=state, error=error, finished=clock.now(connection))
    connection.execute(update(jobs).where(jobs.c.id == job_id, jobs.c.claim.startswith("running:")).values(claim=None))
    recount(connection, job_id)


def recount(connection: Connection, job_id: str) -> None:
    _change(connection, job_id, account=json.dumps(members.account(connection, job_id)))


def reopen(connection: Connection, job_id: str) -> None:
    fresh = {"finished": None, "error": None, "account": "{}", "done": 0, "total": 0, "restarts": 0}
    _change(connection, job_id, state="running", reference_set=None, **fresh)


def count_restart(connection: Connection, job_id: str) -> int:
    """Note that a running job goes back to its root task, and return how often it has."""
    again = update(jobs).where(jobs.c.id == job_id).values(restarts=jobs.c.restarts + 1, reference_set=None)
    return connection.execute(again.returning(jobs.c.restarts)).scalar_one()


def date_from(connection: Connection, job_id: str, earlier_id: str) -> None:
    """Let a job's labels count as given when those of an earlier job were."""
    dates = select(jobs.c.asked_at, jobs.c.after_decision).where(jobs.c.id == earlier_id)
    _change(connection, job_id, **connection.execute(dates).one()._asdict())


def set_reference_set(connection: Connection, job_id: str, digest: str) -> None:
    _change(connection, job_id, reference_set=digest)


def reference_set(connection: Connection, job_id: str) -> str | None:
    """Return the digest of the references that a job is scoring with."""
    return connection.scalar(select(jobs.c.reference_set).where(jobs.c.id == job_id))


def _change(connection: Connection, job_id: str, **values: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(values))


def _job(row: RowMapping, **lists: Any) -> Job:
    return Job.model_validate({**row, **{name: json.loads(row[name]) for name in ("options", "account")}, **lists})
