"""The review pages: the archive for people who work in a browser."""

from flask import Blueprint, Flask, Response
from jinja2 import PackageLoader

from whosehand.evidence.wording import furnish
from whosehand_services.review import (
    deciding,
    frame,
    guard,
    hands,
    jobs,
    pages,
    pictures,
    signing_in,
    submitting,
    writers,
)

_blueprint = Blueprint("review", __name__, static_folder="static")
_blueprint.before_request(guard.admit_visitor)
for _subject in (frame, signing_in, submitting, jobs, pages, pictures, deciding, hands, writers):
    _blueprint.register_blueprint(_subject.blueprint)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def add_to(app: Flask) -> None:
    furnish(app.jinja_env, PackageLoader(__name__)).globals.update(frame.GLOBALS)
    app.register_blueprint(_blueprint)
    app.after_request(_confine)


def _confine(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response
