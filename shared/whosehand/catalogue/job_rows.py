"""A job's rows as a person looks through them: a few at a time, by verdict, or by page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from sqlalchemy import Connection, func, select

from whosehand.catalogue.results import IS_LATEST
from whosehand.catalogue.schema import jobs, members, pages, results
from whosehand.records.jobs import Job
from whosehand.records.rows import ROW_TYPES, Attribution, Row, Verdict

_AT_A_TIME = 1_000
_ALL = range(2**31 - 1)


class StoredRow(NamedTuple):
    """A row, with its place in the job and the keys of the pages that it speaks of."""

    position: int
    row: Row
    key: str | None
    other_key: str | None
    verdict: str | None
    """What it is listed under."""


def listed(
    connection: Connection,
    job: Job,
    limit: int,
    offset: int = 0,
    verdict: str | None = None,
    span: range = _ALL,
) -> list[StoredRow]:
    """List some of the rows at the positions `span`, or of those that now stand under a verdict."""
    mine = results.c.job_id == job.id
    chosen = select(results.c.position).where(mine, results.c.position.between(span.start, span.stop - 1))
    if verdict == "further":  # the passages that are not the main ones of their pages
        chosen = chosen.where(results.c.record.contains('"passage":'), ~results.c.record.contains('"passage":1,'))
    elif verdict:
        chosen = chosen.where((results.c.stands_as if job.kind == "identify" else results.c.verdict) == verdict)
    chosen = chosen.order_by(results.c.position).limit(limit).offset(offset).correlate(None)  # an index alone serves
    found = select(*results.c["position", "record", "page_key", "other_key", "verdict"])
    rows = connection.execute(found.where(mine, results.c.position.in_(chosen)).order_by(results.c.position))
    return [StoredRow(at, ROW_TYPES[job.kind].model_validate_json(record), *rest) for at, record, *rest in rows]


def count_standing(connection: Connection, job: Job) -> dict[str, int]:
    """Count an identify job's rows by the verdict that stands after people's decisions."""
    counts = (
        select(func.count()).where(results.c.job_id == job.id, results.c.stands_as == verdict).scalar_subquery()
        for verdict in get_args(Verdict)
    )  # quicker than grouping, which compares every row with the one before it
    counted = zip(get_args(Verdict), connection.execute(select(*counts)).one(), strict=True)
    return {verdict: count for verdict, count in counted if count}


def batches(connection: Connection, job: Job) -> Iterator[list[StoredRow]]:
    """Yield all of a job's rows in batches, in order."""
    start = 0
    while batch := listed(connection, job, _AT_A_TIME, span=_ALL[start:]):
        yield batch
        start = batch[-1].position + 1


def first_page_ids(connection: Connection, listed: Sequence[Job]) -> dict[str, str]:
    """Return the id of each job's first page, by which a person can tell jobs apart."""
    first = select(members.c.name).where(members.c.job_id == jobs.c.id).order_by(members.c.position, members.c.number)
    found = select(jobs.c.id, first.limit(1).scalar_subquery()).where(jobs.c.id.in_([job.id for job in listed]))
    return {job_id: name or "" for job_id, name in connection.execute(found)}


def count(connection: Connection, job: Job) -> int:
    return connection.scalar(select(func.count()).select_from(results).where(results.c.job_id == job.id)) or 0


def end_position(connection: Connection, job: Job) -> int:
    """Return the position after the last row."""
    last = connection.scalar(select(func.max(results.c.position)).where(results.c.job_id == job.id))
    return 0 if last is None else last + 1


def for_page(connection: Connection, key: str, job_id: str | None = None) -> tuple[int, Attribution] | None:
    """Find the position and row that answer for a page, alone or as part of a document.

    Without a job, that is the page's latest answer or, if it never had one, its last failure.
    """
    found = select(results.c.position, results.c.record, results.c.job_id)
    row = None if job_id else connection.execute(found.join(pages, IS_LATEST).where(pages.c.key == key)).first()
    if row is None:
        answers = (results.c.job_id == members.c.job_id) & (results.c.position == members.c.question)
        found = (
            found.select_from(members.join(results, answers).join(jobs, jobs.c.id == members.c.job_id))
            .where(members.c.page_key == key, jobs.c.kind == "identify")
            .order_by(jobs.c.created.desc(), results.c.position)
        )
        # The job is picked here: named in the query, it would lead the database to walk all that job's pages.
        row = next((row for row in connection.execute(found).all() if job_id in (None, row.job_id)), None)
    return None if row is None else (row.position, Attribution.model_validate_json(row.record))


def first_with_a_hand(connection: Connection, job: Job, span: range) -> StoredRow | None:
    """Find the first row of a volume, among some positions, that is neither blank nor failed."""
    has_hand = results.c.verdict.is_(None) | (results.c.verdict == "change")
    among = results.c.job_id == job.id, results.c.position.between(span.start, span.stop - 1)
    position = connection.scalar(
        select(results.c.position).where(*among, has_hand).order_by(results.c.position).limit(1)
    )
    return None if position is None else listed(connection, job, 1, span=_ALL[position:])[0]
