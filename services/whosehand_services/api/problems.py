"""Errors as `application/problem+json`."""

from http import HTTPStatus

from flask import Response, current_app
from werkzeug.exceptions import HTTPException

from whosehand.errors import WhosehandError, type_of
from whosehand.records.http_bodies import ProblemDetails


def problem_details(error: Exception) -> ProblemDetails:
    """Say what a user may be told of an error. A fault of ours is logged, and its details stay in the log."""
    if isinstance(error, WhosehandError):
        kind, status, detail = type_of(type(error)), error.status, str(error)
    elif isinstance(error, HTTPException):
        kind, status, detail = "about:blank", error.code or 500, error.description or ""
    else:
        current_app.logger.error("A request failed.", exc_info=error)
        kind, status, detail = "about:blank", 500, "A fault in whosehand. The service's log has the details."
    return ProblemDetails(type=kind, title=HTTPStatus(status).phrase, status=status, detail=detail)


def as_problem(error: Exception) -> Response:
    """Answer with an error as `application/problem+json`."""
    problem = problem_details(error)
    headers = dict(error.get_headers()) if isinstance(error, HTTPException) else {}
    headers |= {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}.get(problem.status, {})
    return Response(problem.model_dump_json(), problem.status, headers, content_type="application/problem+json")
