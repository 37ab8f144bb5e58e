"""The Flask application."""

from flask import Flask, Response, request
from werkzeug import Response as AnyResponse

from whosehand.archive.local import DirectArchive
from whosehand.errors import UsageError
from whosehand_services import api, monitoring, review
from whosehand_services.api.problems import as_problem
from whosehand_services.review.forms import is_from_script
from whosehand_services.review.layout import as_page

_MAX_BODY_BYTES = 2**20  # views that take more say so themselves, once the token is known to be good
_FOR_PROGRAMS = ("/api/", "/healthz", "/readyz", "/metrics")


def create_app(archive: DirectArchive) -> Flask:
    """Build the application that serves an archive: the API, the review pages and the monitoring addresses."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_BODY_BYTES
    app.extensions["archive"] = archive
    app.before_request(_refuse_nul)
    app.after_request(_keep_private)
    app.register_error_handler(Exception, _refusal)
    app.register_blueprint(api.blueprint)
    app.register_blueprint(monitoring.blueprint)
    review.add_to(app)
    return app


def _refusal(error: Exception) -> AnyResponse:
    """Answer with an error, in the form that a program or a person can read."""
    return as_problem(error) if request.path.startswith(_FOR_PROGRAMS) or is_from_script() else as_page(error)


def _refuse_nul() -> None:
    """Refuse a request with a NUL character. No name holds one, and PostgreSQL would not take it."""
    if "\0" in request.path or b"%00" in request.query_string:
        raise UsageError("The address holds a NUL character.")


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
