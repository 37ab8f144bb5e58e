"""The machine's answers, and which is each page's latest.

A finished row never changes. A `failed` row only holds a page's place, until a retry has an answer to put there.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import jobs, members, pages, results
from whosehand.records.rows import ROW_TYPES, Attribution, Kind, Row

IS_LATEST = (results.c.job_id == pages.c.answer_job) & (results.c.position == pages.c.answer_position)
"""Joins a page to its latest answer: the last one stored that is not a failure."""

Prepared = dict[str, object]

_FAILED = results.c.verdict == "failed"


class Result(NamedTuple):
    """A row, and the keys of the pages with which it is to be erased."""

    row: Row
    page_key: str | None = None
    other_key: str | None = None
    verdict: str | None = None
    """What the row is listed under, if not its own verdict: such as why it has no answer, or `change`."""

    @property
    def listed_under(self) -> str | None:
        return self.verdict or getattr(self.row, "verdict", None)


def add(connection: Connection, job_id: str, new: Iterable[tuple[int, Result]]) -> None:
    """Store rows at positions that are free, or that failed rows hold."""
    add_prepared(connection, job_id, (prepared(job_id, position, result) for position, result in new))


def prepared(job_id: str, position: int, result: Result) -> Prepared:
    """Work out a row's columns. That needs no transaction, so other writers need not wait for it."""
    verdict = result.listed_under
    return {
        "job_id": job_id,
        "position": position,
        "page_key": result.page_key,
        "other_key": result.other_key,
        "verdict": verdict,
        "stands_as": verdict if isinstance(result.row, Attribution) else None,
        "asked_as": _asked_as(result.row),
        "record": result.row.model_dump_json(exclude_defaults=True),
    }


def add_prepared(connection: Connection, job_id: str, new: Iterable[Prepared]) -> None:
    """Store `prepared` rows, as `add` does."""
    for chunk in chunks(new):
        positions = [row["position"] for row in chunk]
        connection.execute(
            delete(results).where(results.c.job_id == job_id, results.c.position.in_(positions), _FAILED)
        )
        connection.execute(insert(results), chunk)


def asked_under(row: Attribution) -> tuple[object, ...]:
    """Give the name, page and region under which a row was asked for."""
    is_derived = row.id.startswith((f"{row.source}#", f"{row.source}@"))  # a scan that failed whole has neither
    return row.source if is_derived else row.id, *((1, None) if row.pages else (row.page, row.region))


def _asked_as(row: Row) -> int | None:
    """Give a number that a row shares with all those that it replaces in an export. A failure replaces none."""
    if not isinstance(row, Attribution) or row.verdict == "failed":
        return None
    said = repr((*asked_under(row), "document" if row.pages else row.key))
    return int.from_bytes(hashlib.sha256(said.encode()).digest()[:8], signed=True)


def take_all(connection: Connection, job_id: str, kind: Kind) -> list[Result]:
    """Take out a job's rows, for this transaction to store again among new ones."""
    mine = results.c.job_id == job_id
    found = select(*results.c["record", "page_key", "other_key", "verdict"]).where(mine).order_by(results.c.position)
    taken = [Result(ROW_TYPES[kind].model_validate_json(record), *rest) for record, *rest in connection.execute(found)]
    connection.execute(delete(results).where(mine))
    return taken


def renumber(connection: Connection, job_id: str, moves: Mapping[int, int]) -> None:
    """Move a job's rows from old positions to new ones. A failed row that has none is dropped."""
    mine, stored = results.c.job_id == job_id, positions(connection, job_id)
    for chunk in chunks(stored - moves.keys()):
        connection.execute(delete(results).where(mine, results.c.position.in_(chunk), _FAILED))
    if not (moved := {old: new for old, new in moves.items() if old != new and old in stored}):
        return
    aside = update(results).where(mine, results.c.position == bindparam("old")).values(position=bindparam("new"))
    connection.execute(aside, [{"old": old, "new": -1 - new} for old, new in moved.items()])
    connection.execute(update(results).where(mine, results.c.position < 0).values(position=-1 - results.c.position))
    latest = connection.execute(select(pages.c.key, pages.c.answer_position).where(pages.c.answer_job == job_id)).all()
    make_latest(connection, {key: (job_id, moved[old]) for key, old in latest if old in moved})


def after(connection: Connection, job_id: str, kind: Kind, position: int, limit: int) -> list[tuple[int, Row]]:
    """Return up to `limit` rows that stand after a position, with their own positions."""
    found = select(results.c.position, results.c.record).where(
        results.c.job_id == job_id, results.c.position > position
    )
    rows = connection.execute(found.order_by(results.c.position).limit(limit))
    return [(at, ROW_TYPES[kind].model_validate_json(record)) for at, record in rows]


def positions(connection: Connection, job_id: str) -> set[int]:
    return set(connection.scalars(select(results.c.position).where(results.c.job_id == job_id)))


def finished_positions(connection: Connection, job_id: str, span: range | None = None) -> set[int]:
    """Return the positions, in a span or in all of a job, whose rows are not failures."""
    found = select(results.c.position).where(results.c.job_id == job_id, results.c.verdict.is_distinct_from("failed"))
    if span is not None:
        found = found.where(results.c.position.between(span.start, span.stop - 1))
    return set(connection.scalars(found))


def has_failures(connection: Connection, job_id: str) -> bool:
    return bool(
        connection.scalar(select(select(results.c.position).where(results.c.job_id == job_id, _FAILED).exists()))
    )


def make_latest(connection: Connection, answers: Mapping[str, tuple[str | None, int | None]]) -> None:
    """Give pages, by key, the job and position of their latest answers. The caller then settles them."""
    for chunk in chunks(sorted(answers.items())):
        values = [{"page": key, "answer_job": job_id, "answer_position": at} for key, (job_id, at) in chunk]
        connection.execute(update(pages).where(pages.c.key == bindparam("page")), values)


def latest(connection: Connection, keys: Iterable[str]) -> dict[str, Attribution]:
    """Return the machine's latest answer for each of these pages that has one.

    It may be that of the page's document.
    """
    found = select(pages.c.key, results.c.record).join(results, IS_LATEST)
    return {
        key: Attribution.model_validate_json(record)
        for chunk in chunks(keys)
        for key, record in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def fall_back(connection: Connection, keys: Collection[str]) -> None:
    """Give those of the pages whose latest answer was erased the one before it. The caller then settles them."""
    answers = (results.c.job_id == members.c.job_id) & (results.c.position == members.c.question)
    earlier = (
        select(results.c.job_id, results.c.position)
        .select_from(members.join(results, answers).join(jobs, jobs.c.id == members.c.job_id))
        .where(jobs.c.kind == "identify", ~_FAILED)
        .order_by(jobs.c.created.desc(), results.c.position.desc())
    )
    for key in set(keys) - latest(connection, keys).keys():
        job_id, position = connection.execute(earlier.where(members.c.page_key == key)).first() or (None, None)
        make_latest(connection, {key: (job_id, position)})


def unreplaced(connection: Connection) -> Iterator[tuple[int, Attribution]]:
    """Give the attributions, job by job in the order of asking, without reading those that a later one has replaced.

    Each comes with its rank in the order of first asking. A rerun follows the job that it repeats.
    """
    in_order = select(jobs.c.id).where(jobs.c.kind == "identify").order_by(jobs.c.asked_at, jobs.c.created)
    job_ids, last = connection.scalars(in_order).all(), dict[object, tuple[int, int]]()
    for number, job_id in enumerate(job_ids):
        listed = select(results.c.position, results.c.asked_as).where(results.c.job_id == job_id)
        for position, asked_as in connection.execute(listed.order_by(results.c.position)).all():
            last[(number, position) if asked_as is None else asked_as] = number, position
    for number, places in groupby(sorted((*at, rank) for rank, at in enumerate(last.values())), lambda at: at[0]):
        found = select(results.c.position, results.c.record).where(results.c.job_id == job_ids[number])
        for chunk in chunks(places):
            records = dict(connection.execute(found.where(results.c.position.in_([at for _, at, _ in chunk]))).all())
            yield from ((rank, Attribution.model_validate_json(records[at])) for _, at, rank in chunk if at in records)


def any_identify_job_has_ended(connection: Connection) -> bool:
    ended = select(jobs.c.id).where(jobs.c.kind == "identify", jobs.c.state != "running")
    return connection.scalar(ended.limit(1)) is not None
