"""Finds the rows that `passages` has given."""

from sqlalchemy import Connection, select

from whosehand.catalogue.schema import jobs, results
from whosehand.records.rows import Passage

_ROWS = (
    select(results.c.page_key, results.c.job_id, results.c.record)
    .join(jobs, (jobs.c.id == results.c.job_id) & (jobs.c.kind == "passages"))
    .order_by(jobs.c.created.desc(), results.c.position)
)


def of_page(connection: Connection, key: str, job_id: str | None = None) -> list[Passage]:
    """Give a page's passages as one job found them, by default the newest that divided it."""
    found = connection.execute(_ROWS.where(results.c.page_key == key)).all()
    rows = [row for _, job, record in found if job_id in (None, job) and (row := _passage(record)).passage]
    return [row for row in rows if (row.job, row.id) == (rows[0].job, rows[0].id)]


def newest_jobs(connection: Connection) -> dict[str, str]:
    """Give each page that was divided the newest job that did so."""
    divided = _ROWS.with_only_columns(results.c.page_key, results.c.job_id).where(results.c.page_key.is_not(None))
    answered = results.c.verdict.is_(None) | results.c.verdict.not_in(("failed", "too_little_writing"))
    return {key: job for key, job in connection.execute(divided.where(answered, jobs.c.state != "running")).all()[::-1]}  # noqa: C416


def with_key(connection: Connection, key: str) -> tuple[str, Passage] | None:
    """Find the newest row of the passage that has this key, and the key of its page. No index serves this."""
    mentions = _ROWS.where(results.c.record.contains(f'"key":"{key}"', autoescape=True))
    found = connection.execute(mentions.limit(1)).first()
    return (found.page_key, _passage(found.record)) if found else None


def _passage(record: str) -> Passage:
    return Passage.model_validate_json(record)
