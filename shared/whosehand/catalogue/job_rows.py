"""A job's rows as a person looks through them: a few at a time, by verdict, or by page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, func, select

from whosehand.catalogue.results import IS_LATEST
from whosehand.catalogue.schema import decisions, jobs, members, pages, results
from whosehand.records.jobs import Job
from whosehand.records.rows import ROW_TYPES, Attribution, Row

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
    verdicts: ColumnElement[str] = results.c.verdict,
) -> list[StoredRow]:
    """Some of the rows at the positions `span`, or of those that are listed under a verdict, as `verdicts` gives it."""
    mine = results.c.job_id == job.id
    chosen = select(results.c.position).where(mine, results.c.position.between(span.start, span.stop - 1))
    if verdict:
        chosen = chosen.where(verdicts == verdict)
    chosen = chosen.order_by(results.c.position).limit(limit).offset(offset).correlate(None)  # an index alone serves
    found = select(*results.c["position", "record", "page_key", "other_key", "verdict"])
    rows = connection.execute(found.where(mine, results.c.position.in_(chosen)).order_by(results.c.position))
    return [StoredRow(at, ROW_TYPES[job.kind].model_validate_json(record), *rest) for at, record, *rest in rows]


def maybe_rejected(connection: Connection, job: Job) -> list[tuple[int, Attribution]]:
    """List the rows that name a writer for a page which people have decided on, but given no writer.

    A page's latest answer is not among them: the page's own columns tell whether that one was rejected.
    """
    decided = select(decisions.c.page_key).where(decisions.c.undone.is_(None))
    answered_elsewhere = pages.c.answer_job.is_distinct_from(job.id)
    nameless = select(pages.c.key).where(pages.c.key.in_(decided), pages.c.named_as.is_(None), answered_elsewhere)
    found = select(*results.c["job_id", "verdict", "position", "record"]).where(results.c.page_key.in_(nameless))
    # The job is picked here, as in `for_page`.
    mine = (row for row in connection.execute(found).all() if (row.job_id, row.verdict) == (job.id, "identified"))
    return [(row.position, Attribution.model_validate_json(row.record)) for row in mine]


def standing_verdicts(job: Job, rejected: Sequence[int]) -> ColumnElement[str]:
    """Express an attribution's verdict once people have had their say.

    Args:
        rejected: The positions, among those of `maybe_rejected`, whose writer was rejected.
    """
    was_named = results.c.verdict == "identified"
    is_named = results.c.page_key.in_(select(pages.c.key).where(pages.c.named_as.is_not(None)))
    settled = results.c.page_key.in_(select(pages.c.key).where(pages.c.decided, pages.c.answer_job == job.id))
    is_rejected = results.c.position.in_(bindparam("rejected", rejected, literal_execute=True))
    return case((is_named, "identified"), (was_named & (settled | is_rejected), "unknown"), else_=results.c.verdict)


def count_by(connection: Connection, job: Job, verdicts: ColumnElement[str]) -> dict[str, int]:
    """Count a job's rows by verdict."""
    rows = select(verdicts.label("verdict")).where(results.c.job_id == job.id).subquery()
    return dict(connection.execute(select(rows.c.verdict, func.count()).group_by(rows.c.verdict)).all())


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
