"""Jobs: their list, their progress, their rows, and the files that come of them."""

from itertools import groupby
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from whosehand.archive.reader import StoredRow
from whosehand.evidence.report import CANDIDATES_EXPLAINED, illustrated_rows
from whosehand.exports.formats import Format
from whosehand.questions import question_for
from whosehand.records.base import Record
from whosehand.records.jobs import Job
from whosehand_services.access import archive, reader
from whosehand_services.downloads import exported, reported, tabulated
from whosehand_services.review import contact_sheets
from whosehand_services.review.forms import query
from whosehand_services.review.paging import Pagination
from whosehand_services.review.volume_strip import strip_of

blueprint = Blueprint("jobs", __name__)

_JOBS = 30
_FILES = 100
_ASKED_FOR_SIMILAR = 5


class _Export(Record):
    format: Format = "xlsx"
    job: str | None = None


@blueprint.get("/jobs")
def index() -> str:
    found = archive().jobs(_JOBS + 1, request.args.get("before"))
    first_page_ids = reader().first_page_ids(found)
    return render_template("jobs.html", jobs=found[:_JOBS], first_page_ids=first_page_ids, more=len(found) > _JOBS)


@blueprint.get("/jobs/<job_id>")
def show(job_id: str) -> str:
    job = archive().job(job_id)
    return render_template("job.html", job=job, **({} if job.state == "running" else _rows(job)))


@blueprint.get("/jobs/<job_id>/progress")
def progress(job_id: str) -> dict[str, Any]:
    return reader().job(job_id).model_dump(include={"state", "done", "total"})


@blueprint.get("/jobs/<job_id>/unused")
def unused(job_id: str) -> str:
    job = archive().job(job_id)
    files = [*job.unused, *job.left_out]
    part = Pagination(_FILES, len(files))
    limit, offset = part.window
    return render_template("unused.html", job=job, files=part.of(files[offset : offset + limit]), part=part)


@blueprint.post("/jobs/<job_id>/cancel")
def cancel(job_id: str) -> Response:
    return redirect(url_for(".show", job_id=archive().cancel(job_id).id), 303)


@blueprint.post("/jobs/<job_id>/retry")
def retry(job_id: str) -> Response:
    return redirect(url_for(".show", job_id=archive().retry(job_id).id), 303)


@blueprint.post("/jobs/<job_id>/rerun")
def rerun(job_id: str) -> Response:
    return redirect(url_for(".show", job_id=archive().rerun(job_id).id), 303)


@blueprint.get("/jobs/<job_id>/report")
def report(job_id: str) -> Response:
    return reported(job_id, request.args.get("page"))


@blueprint.get("/jobs/<job_id>/report/evidence")
def report_evidence(job_id: str) -> list[list[str]]:
    """List the addresses of the evidence for each page that the report illustrates.

    Evidence is kept once it is worked out. A browser that fetches these in turn can so show the report's progress.
    """
    return [
        [
            url_for("review.pages.why", key=row.key, rank=rank, job=job_id, bare=1)
            for rank, _ in enumerate(row.candidates[:CANDIDATES_EXPLAINED], 1)
        ]
        for row in illustrated_rows(archive().stores, job_id)
    ]


@blueprint.get("/export")
def export() -> Response:
    wanted = query(_Export)
    return exported(wanted.format, wanted.job)


@blueprint.get("/jobs/<job_id>/table")
def table(job_id: str) -> Response:
    return tabulated(job_id)


def _rows(job: Job) -> dict[str, Any]:
    """Gather what the template needs to show a part of the rows: all of them, or those with one outcome."""
    outcome, layout = request.args.get("outcome"), question_for(job.kind).layout
    if outcome and layout in ("matches", "volume"):
        layout = "pages"  # those without an answer have nothing else to show
    size = job.options.top * _ASKED_FOR_SIMILAR if layout == "matches" else contact_sheets.SIZE
    length = reader().count_rows if layout == "passages" else reader().end_position  # a large job's rows leave gaps
    part = Pagination(min(size, 2 * contact_sheets.SIZE), None if outcome else length(job))
    lines = part.of(reader().rows(job, *part.window, verdict=outcome))
    extras: list[object] = []
    if layout == "volume" and lines:
        strip = strip_of(job, lines[0].position)
        with_hands = strip and (strip.is_whole or "hands" in request.args)  # listing them reads every row
        extras += [strip, archive().hands(job.id) if with_hands else None]
    if layout in ("volume", "passages", "found_places"):
        keys = dict.fromkeys(key for line in lines for key in (line.key, line.other_key) if key)
        extras.append({page.key: page for page in reader().summaries(list(keys))})
    if layout == "comparison" and lines:
        extras.append(reader().summaries([key for key in (lines[0].key, lines[0].other_key) if key]))
    if layout == "matches":
        extras.append([list(matches) for _, matches in groupby(lines, _page_asked)])
    if layout == "pages" and question_for(job.kind).labelled:
        extras.append({page.key: page.writer for page in reader().summaries([line.key for line in lines if line.key])})
    shown = {"lines": lines, "part": part, "outcome": outcome, "layout_name": layout, "extras": extras}
    return shown | {"outcomes": reader().outcomes(job)}


def _page_asked(line: StoredRow) -> tuple[object, ...]:
    return line.key, getattr(line.row, "id", None)
