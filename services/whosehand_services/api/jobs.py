"""Jobs, their rows and their exports."""

from flask import Response, request
from pydantic import Field

from whosehand.errors import UsageError
from whosehand.exports.formats import Format
from whosehand.records.base import Record
from whosehand.records.http_bodies import JobPruning, Listing, Rows
from whosehand.records.jobs import Job, Request
from whosehand.records.lookup import ArchivedPage, PageQuery, RowFilter
from whosehand.records.rows import Attribution, Kind, Row
from whosehand.settings import MAX_ROWS_PER_REQUEST
from whosehand_services.access import archive
from whosehand_services.api.routing import Routes
from whosehand_services.downloads import exported, reported

routes = Routes()
_MAX_KEY = 200


class JobsQuery(Record):
    limit: int = Field(default=50, ge=1, le=MAX_ROWS_PER_REQUEST)
    before: str | None = Field(default=None, description="The id of the last job already seen.")
    kind: Kind | None = None


class RowsQuery(Record):
    after: int = Field(default=-1, ge=-1, lt=2**31, description="The `next` of the answer before.")
    limit: int = Field(default=MAX_ROWS_PER_REQUEST, ge=1, le=MAX_ROWS_PER_REQUEST)


class AttributionsQuery(RowFilter):
    job: str | None = Field(default=None, description="Left out: what stands for every page.")


class ExportQuery(AttributionsQuery):
    format: Format = "csv"


class ReportQuery(Record):
    page: str | None = Field(default=None, description="The id, source or key of one page. Left out: the whole job.")


@routes("POST", "/jobs", status=202, idempotency_key=True)
def start_job(body: Request) -> Job:
    """Start a job on stored scans.

    Repeating an Idempotency-Key, or a request that is still running, gives the same job.
    """
    key = request.headers.get("Idempotency-Key")
    if key and not (len(key) <= _MAX_KEY and key.isprintable()):
        raise UsageError(f"An Idempotency-Key has at most {_MAX_KEY} printable characters.")
    return archive().start(body, key)


@routes("GET", "/jobs")
def list_jobs(query: JobsQuery) -> Listing[Job]:
    """List jobs, newest first."""
    return Listing[Job](items=archive().jobs(query.limit, query.before, query.kind))


@routes("GET", "/jobs/<job_id>")
def get_job(job_id: str) -> Job:
    """Get a job's progress and, once it has ended, its account."""
    return archive().job(job_id)


@routes("GET", "/jobs/<job_id>/rows")
def get_rows(job_id: str, query: RowsQuery) -> Rows[Row]:
    """Get some rows of an ended job, with people's decisions applied."""
    rows, position = archive().rows_after(job_id, query.after, query.limit)
    return Rows[Row](kind=archive().reader.job(job_id).kind, items=rows, next=position)


@routes("POST", "/jobs/<job_id>/cancel")
def cancel_job(job_id: str) -> Job:
    """End a job now. Its unanswered pages get failed rows."""
    return archive().cancel(job_id)


@routes("POST", "/jobs/<job_id>/retry", status=202)
def retry_job(job_id: str) -> Job:
    """Answer the pages of an ended job that failed or were never reached.

    Finished rows stay as they are. If none failed, or if the rows depend on each other, a new job is returned.
    """
    return archive().retry(job_id)


@routes("POST", "/jobs/<job_id>/rerun", status=202)
def rerun_job(job_id: str) -> Job:
    """Start a new job that asks an ended one's question of the same pages, with today's references."""
    return archive().rerun(job_id)


@routes("POST", "/job-prunings")
def prune_jobs(body: JobPruning) -> Listing[Job]:
    """Drop old jobs with their rows, but never a standing answer or what a decision rests on, and list them."""
    return Listing[Job](items=archive().prune_jobs(body.older_than, dry_run=body.dry_run))


@routes("GET", "/jobs/<job_id>/report")
def report(job_id: str, query: ReportQuery) -> Response:
    """Get a report on an identify job or on one of its pages: one HTML file, with pictures and provenance."""
    return reported(job_id, query.page)


@routes("GET", "/attributions")
def list_attributions(query: AttributionsQuery) -> Listing[Attribution]:
    """List the attributions that stand, or those of one job, by writer, verdict and date."""
    return Listing[Attribution](items=archive().standing_attributions(query, query.job))


@routes("GET", "/page")
def look_up_page(query: PageQuery) -> ArchivedPage:
    """Look up one page, with its hand and the attribution that stands for it."""
    return archive().lookup(query.name)


@routes("GET", "/export")
def export(query: ExportQuery) -> Response:
    """Export a job's rows or the whole archive as a file, with hands, provenance and the user's own columns."""
    return exported(query.format, query.job, query)
