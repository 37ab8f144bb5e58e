"""Jobs: their list, their progress, their rows, and the files that come of them."""

from itertools import groupby
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from whosehand.archive.reader import StoredRow
from whosehand.exports.formats import Format
from whosehand.questions import question_for
from whosehand.records.base import Record
from whosehand.records.jobs import Job
from whosehand_services.access import archive, reader
from whosehand_services.downloads import exported, reported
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


@blueprint.get("/export")
def export() -> Response:
    wanted = query(_Export)
    return exported(wanted.format, wanted.job)


def _rows(job: Job) -> dict[str, Any]:
    """Gather what the template needs to show a part of the rows: all of them, or those with one outcome."""
    outcome, layout = request.args.get("outcome"), question_for(job.kind).layout
    if outcome and layout in ("matches", "volume"):
        layout = "pages"  # those without an answer have nothing else to show
    size = job.options.top * _ASKED_FOR_SIMILAR if layout == "matches" else contact_sheets.SIZE
    part = Pagination(min(size, 2 * contact_sheets.SIZE), None if outcome else reader().end_position(job))
    lines = part.of(reader().rows(job, *part.window, verdict=outcome))
    extras: list[object] = []
    if layout == "volume" and lines:
        extras.append(strip_of(job, lines[0].position))
    if layout == "matches":
        extras.append([list(matches) for _, matches in groupby(lines, _page_asked)])
    return {"lines": lines, "part": part, "outcome": outcome, "layout_name": layout, "extras": extras}


def _page_asked(line: StoredRow) -> tuple[object, ...]:
    return line.key, getattr(line.row, "id", None)
