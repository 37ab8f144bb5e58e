"""The review pages: the archive for people who work in a browser."""

import mimetypes

from flask import Blueprint, Flask, Response
from jinja2 import PackageLoader
from xstatic.pkg import leaflet

from whosehand.evidence.wording import configure_templates
from whosehand_services.review import (
    auth,
    decision_views,
    document_views,
    hand_views,
    job_views,
    layout,
    page_views,
    picture_views,
    queue_views,
    sign_in_views,
    submit_views,
    writer_views,
)

_blueprint = Blueprint("review", __name__, static_folder="static")
_blueprint.before_request(auth.admit_visitor)
_blueprint.register_blueprint(Blueprint("leaflet", __name__, leaflet.BASE_DIR, "/leaflet"))
for _subject in (
    layout,
    sign_in_views,
    submit_views,
    job_views,
    page_views,
    document_views,
    queue_views,
    picture_views,
    decision_views,
    hand_views,
    writer_views,
):
    _blueprint.register_blueprint(_subject.blueprint)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def add_to(app: Flask) -> None:
    """Add the review pages to an application."""
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # a Windows registry often says text/plain, which browsers refuse to run
    configure_templates(app.jinja_env, PackageLoader(__name__)).globals.update(layout.GLOBALS)
    app.register_blueprint(_blueprint)
    app.after_request(_confine)


def _confine(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response
