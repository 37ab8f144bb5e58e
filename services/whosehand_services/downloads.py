"""Sends exports and reports as files."""

import codecs
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import BinaryIO, TextIO, cast

from flask import Response, send_file

from whosehand.exports.formats import FORMATS, Format
from whosehand.exports.tables import write_csv
from whosehand.questions import question_for
from whosehand.records.lookup import RowFilter
from whosehand_services.access import archive


def exported(format: Format, job_id: str | None, wanted: RowFilter | None = None) -> Response:
    """Answer with an export as a download."""
    name = f"whosehand-{job_id or 'all'}{FORMATS[format].suffix}"
    rows = wanted or RowFilter()
    return _sent(lambda file: archive().write_export(file, format, job_id, rows), FORMATS[format].media_type, name)


def tabulated(job_id: str) -> Response:
    """Answer with the table of a job that has no row for each page, and so no export, as a CSV download."""
    job = archive().job(job_id)
    header = question_for(job.kind).columns
    cells = ([getattr(row, name) for name in header] for row in archive().rows(job))

    def write(file: BinaryIO) -> None:
        write_csv(header, cells, cast(TextIO, codecs.getwriter("utf-8")(file)))

    return _sent(write, FORMATS["csv"].media_type, f"whosehand-{job.id}.csv")


def reported(job_id: str, page: str | None) -> Response:
    """Answer with a report as a download."""
    name = f"whosehand-{job_id}{'-page' if page else ''}-report.html"
    return _sent(lambda file: archive().report(file, job_id, page), "text/html", name)


def _sent(write: Callable[[BinaryIO], None], media_type: str, name: str) -> Response:
    """Answer with a download.

    The file is written whole before any of it is sent, so that an error cannot pass for a short file.
    """
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    response = send_file(file, media_type, as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response
