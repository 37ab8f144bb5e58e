"""Sends an export as a file."""

from tempfile import TemporaryFile

from flask import Response, send_file

from whosehand.exports.formats import FORMATS, Format
from whosehand_services.access import archive


def exported(format: Format, job_id: str | None) -> Response:
    """The export is written whole before any of it is sent, so that an error cannot pass for a short file."""
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        archive().export(file, format, job_id)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    name = f"whosehand-{job_id or 'all'}{FORMATS[format].suffix}"
    return send_file(file, FORMATS[format].media_type, as_attachment=True, download_name=name)
