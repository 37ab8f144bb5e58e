"""The machine's answers. A person's decisions are kept apart, and laid over them when they are read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from whosehand.catalogue.database import chunks, lock
from whosehand.catalogue.schema import pages, results
from whosehand.records.rows import ROW_TYPES, Attribution, Kind, Row


class Result(NamedTuple):
    """A row, and the keys of the pages with which it is to be erased."""

    row: Row
    page_key: str | None = None
    other_key: str | None = None
    verdict: str | None = None
    """What the row is listed under, if it has no verdict of its own: why it has no answer, or `change`."""


def add(connection: Connection, job_id: str, new: Iterable[tuple[int, Result]]) -> None:
    """Store rows at their positions."""
    for chunk in chunks(new):
        values = [
            {
                "job_id": job_id,
                "position": position,
                "page_key": result.page_key,
                "other_key": result.other_key,
                "verdict": getattr(result.row, "verdict", result.verdict),
                "record": result.row.model_dump_json(exclude_defaults=True),
            }
            for position, result in chunk
        ]
        connection.execute(insert(results), values)


def make_latest(connection: Connection, attributions: Sequence[tuple[int, Attribution]]) -> None:
    """Make these rows their pages' latest attributions. A confidence of one half is the most doubtful."""
    values = [
        {"k": row.key, "j": row.job, "p": position, "d": None if (c := row.confidence) is None else 1 - abs(2 * c - 1)}
        for position, row in attributions
        if row.key and row.verdict != "failed"
    ]
    if values:
        lock(connection, "labels")
        changes: dict[str, object] = {
            "answer_job": bindparam("j"),
            "answer_position": bindparam("p"),
            "doubt": bindparam("d"),
        }
        connection.execute(update(pages).where(pages.c.key == bindparam("k")).values(changes), values)


def after(connection: Connection, job_id: str, kind: Kind, position: int, limit: int) -> list[tuple[int, Row]]:
    """Up to `limit` rows that stand after a position, with their own positions."""
    found = select(results.c.position, results.c.record).where(
        results.c.job_id == job_id, results.c.position > position
    )
    rows = connection.execute(found.order_by(results.c.position).limit(limit))
    return [(at, ROW_TYPES[kind].model_validate_json(record)) for at, record in rows]


def positions(connection: Connection, job_id: str) -> set[int]:
    return set(connection.scalars(select(results.c.position).where(results.c.job_id == job_id)))


def latest_attribution(connection: Connection, key: str) -> Attribution | None:
    is_latest = (results.c.job_id == pages.c.answer_job) & (results.c.position == pages.c.answer_position)
    record = connection.scalar(select(results.c.record).join(pages, is_latest).where(pages.c.key == key))
    return None if record is None else Attribution.model_validate_json(record)


def drop(connection: Connection, job_id: str) -> None:
    """Forget a job's rows, before it is answered again."""
    lock(connection, "labels")
    forgotten = {"answer_job": None, "answer_position": None, "doubt": None}
    connection.execute(update(pages).where(pages.c.answer_job == job_id).values(forgotten))
    connection.execute(delete(results).where(results.c.job_id == job_id))
