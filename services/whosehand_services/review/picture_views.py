"""Thumbnails, scans and ink layers. A browser may keep them, but must ask again before it shows one."""

from collections.abc import Callable
from importlib.resources import files

from flask import Blueprint, Response, request

from whosehand.errors import UnusableInput
from whosehand.evidence import pictures
from whosehand.methods.registry import method_for
from whosehand.records.jobs import Options
from whosehand_services.access import archive, reader
from whosehand_services.review.forms import DrawnBox, query

blueprint = Blueprint("pictures", __name__)


@blueprint.get("/pages/<key>/thumbnail")
def thumbnail(key: str) -> Response:
    try:
        return _jpeg(key, pictures.THUMBNAIL)
    except UnusableInput:
        return _no_picture()


@blueprint.get("/pages/<key>/specimen")
def specimen(key: str) -> Response:
    try:
        return _sent(key, "specimen", "image/jpeg", lambda: pictures.specimen(archive().stores, key))
    except UnusableInput:
        return _no_picture()


@blueprint.get("/pages/<key>/scan")
def scan(key: str) -> Response:
    return _jpeg(key, pictures.VIEW)


@blueprint.get("/pages/<key>/detail")
def detail(key: str) -> Response:
    """Serve the box that the address names, from the scan's own pixels."""
    shares = query(DrawnBox).shares
    return _sent(key, "detail", "image/jpeg", lambda: pictures.detail(archive().stores, key, shares))


@blueprint.get("/pages/<key>/excerpt")
def excerpt(key: str) -> Response:
    """Serve a small picture of the writing in the box that the address names."""
    shares = query(DrawnBox).shares
    return _sent(key, "excerpt", "image/jpeg", lambda: pictures.excerpt(archive().stores, key, shares))


@blueprint.get("/pages/<key>/ink")
def ink(key: str) -> Response:
    """Serve the ink as the method of `job` takes it, or else the default method."""
    job = request.args.get("job")
    method = method_for(reader().job(job).options if job else Options())
    return _sent(key, method.version, "image/png", lambda: pictures.ink(archive().stores, key, method))


def _no_picture() -> Response:
    return Response((files(__package__) / "static/no_picture.svg").read_bytes(), mimetype="image/svg+xml")


def _jpeg(key: str, longest: int) -> Response:
    return _sent(key, str(longest), "image/jpeg", lambda: pictures.picture(archive().stores, key, longest))


def _sent(key: str, tag: str, media_type: str, make: Callable[[], bytes]) -> Response:
    reader().summary(key)  # a removed page is shown by no browser, whatever it has kept
    response = Response(status=304) if tag in request.if_none_match else Response(make(), mimetype=media_type)
    response.set_etag(tag)
    response.headers["Cache-Control"] = "private, no-cache"
    return response
