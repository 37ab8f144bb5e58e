"""A report on one attribution or one job: a single HTML file that needs no server and runs no script."""

import heapq
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import BinaryIO, cast

from jinja2 import Environment
from PIL import Image
from sqlalchemy import Connection

from whosehand.catalogue import job_rows, jobs, pages
from whosehand.curation.overlay import apply_decisions
from whosehand.errors import NotFound, NotYet, UnusableInput
from whosehand.evidence import pictures
from whosehand.evidence.explanation import Explainer, Explanation
from whosehand.evidence.wording import configure_templates
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution
from whosehand.stores import Stores

MOST_ILLUSTRATED = 20
"""A longer job has pictures for this many of its pages, the most doubtful. Every page has its provenance."""
CANDIDATES_EXPLAINED = 2


@dataclass(frozen=True)
class _Sheet:
    """An attribution with its pictures."""

    position: int
    row: Attribution
    picture: str | None
    size: tuple[int, int]
    """That of the view, in which boxes are measured."""
    whys: Sequence[Explanation]


def write_report(stores: Stores, explainer: Explainer, out: BinaryIO, job_id: str, page: str | None = None) -> None:
    """Report on an `identify` job, or on the one page of it that has this id, source or key."""
    with stores.catalogue.reading() as connection:
        job = _reportable(connection, job_id)
        chosen = _most_doubtful(connection, job) if page is None else [_one(connection, job, page)]
    context = {
        "job": job,
        "whole": page is None,
        "illustrated": {position for position, _ in chosen},
        "rows": partial(_rows, stores, job),
        "sheets": (_sheet(stores, explainer, position, row) for position, row in chosen),
        "title": f"Job {job.id}" if page is None else chosen[0][1].id,
        "release": version("whosehand"),
        "now": datetime.now(UTC),
    }
    for piece in configure_templates(Environment()).get_template("report.html").generate(context):
        out.write(piece.encode())


def illustrated_rows(stores: Stores, job_id: str) -> list[Attribution]:
    """List the rows that a job's report has pictures for."""
    with stores.catalogue.reading() as connection:
        return [row for _, row in _most_doubtful(connection, _reportable(connection, job_id))]


def _reportable(connection: Connection, job_id: str) -> Job:
    job = jobs.get(connection, job_id)
    if job.kind != "identify":
        raise UnusableInput(f"Job {job.id} ran {job.kind}. Only identify jobs have attributions to report.")
    if job.state == "running":
        raise NotYet(f"Job {job.id} has not ended. Ask for its report once it has.")
    return job


def _one(connection: Connection, job: Job, page: str) -> tuple[int, Attribution]:
    found = job_rows.for_page(connection, pages.resolve(connection, page), job.id)
    if found is None:
        raise NotFound(f"Job {job.id} has no answer for {page}.")
    return found[0], apply_decisions(connection, [found[1]])[0]


def _decided(connection: Connection, job: Job) -> Iterator[tuple[int, Attribution]]:
    for batch in job_rows.batches(connection, job):
        rows = apply_decisions(connection, [cast(Attribution, line.row) for line in batch])
        yield from zip((line.position for line in batch), rows, strict=True)


def _rows(stores: Stores, job: Job) -> Iterator[tuple[int, Attribution]]:
    with stores.catalogue.reading() as connection:
        yield from _decided(connection, job)


def _most_doubtful(connection: Connection, job: Job) -> list[tuple[int, Attribution]]:
    compared = ((position, row) for position, row in _decided(connection, job) if row.candidates)
    chosen = heapq.nsmallest(MOST_ILLUSTRATED, compared, key=lambda found: abs((found[1].confidence or 0) - 0.5))
    return sorted(chosen, key=lambda found: found[0])


def _sheet(stores: Stores, explainer: Explainer, position: int, row: Attribution) -> _Sheet:
    whys = [explainer.why(position, row, candidate) for candidate in row.candidates[:CANDIDATES_EXPLAINED]]
    try:
        preview, view = (pictures.picture(stores, row.key or "", size) for size in (pictures.PREVIEW, pictures.VIEW))
    except UnusableInput:
        return _Sheet(position, row, None, (0, 0), whys)
    return _Sheet(position, row, pictures.inline(preview), Image.open(io.BytesIO(view)).size, whys)
