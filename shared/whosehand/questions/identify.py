"""`identify`: who wrote each page?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.methods.registry import METHODS
from whosehand.questions import BY, NEW_WRITER, PAGE_COLUMNS, OutputFile, PageSet, Question

if TYPE_CHECKING:
    from pathlib import Path

    from whosehand.archive.common import BaseArchive
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.entries import Entry
    from whosehand.records.jobs import Job, Options


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Fix the references, and share the scoring out among the workers."""
    from whosehand.pipeline import scoring

    return scoring.plan(cache, job_pages.job)


def _document_of(options: Options, entry: Entry) -> str | None:
    return entry.document if options.by == "document" or METHODS[options.method].per_document else None


def _write_report(archive: BaseArchive, job: Job, path: Path) -> None:
    with path.open("wb") as out:
        archive.report(out, job.id)


QUESTION = Question(
    kind="identify",
    title="Identify",
    help="""Who wrote each page?

    SCANS and KNOWN are files, folders, CSV or xlsx lists, ZIP files, METS, PAGE or ALTO files, IIIF manifests or S3
    prefixes. In a KNOWN folder, each subfolder is a writer. Without SCANS: the archive's unlabelled pages.
    """,
    offer="Who wrote each page?",
    default_pages=PageSet.UNLABELLED,
    draws_on=PageSet.REFERENCES,
    known="required",
    enrols=True,
    rows_stand_alone=True,
    any_method=True,
    takes_region=True,
    options=(BY, NEW_WRITER),
    document_of=_document_of,
    answer=answer,
    columns=(*PAGE_COLUMNS, "verdict", "writer", "nearest", "confidence", "reason", "turned"),
    verdicts=("identified", "unknown"),
    layout="attributions",
    output_file=OutputFile("report", "Also write one HTML file with the evidence and its provenance.", _write_report),
)
