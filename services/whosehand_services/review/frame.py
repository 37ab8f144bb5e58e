"""What surrounds every view: the front page, the navigation, and errors as pages."""

from importlib.resources import files
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response as AnyResponse

from whosehand.catalogue import answers, jobs, references, shelves
from whosehand.catalogue.shelves import Shelf
from whosehand.errors import NotAllowed
from whosehand_services.access import archive
from whosehand_services.api.problems import trouble_of
from whosehand_services.review import deciding, guard
from whosehand_services.review.kinds import KINDS

blueprint = Blueprint("frame", __name__)

_MOST_COUNTED = 1_000
_RECENT_JOBS = 6


@blueprint.get("/")
def home() -> str:
    with archive().stores.catalogue.reading() as connection:
        latest = jobs.latest(connection, _RECENT_JOBS)
        return render_template(
            "home.html",
            has_references=references.exist(connection),
            pages=Shelf().count(connection),
            jobs=latest,
            openings=answers.openings(connection, latest),
        )


@blueprint.get("/common.css")
def common_style() -> AnyResponse:
    """The styles that the reports have too."""
    response = Response((files("whosehand.evidence") / "templates/attribution.css").read_bytes(), mimetype="text/css")
    response.cache_control.no_cache = True
    response.add_etag()
    return response.make_conditional(request)


def as_page(error: Exception) -> AnyResponse:
    trouble = trouble_of(error)
    if trouble.status == NotAllowed.status:
        onward = here() if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("review.signing_in.form", next=onward), 303)
    return make_response(render_template("error.html", trouble=trouble), trouble.status)


def here(**changes: object) -> str:
    """The address of this view, with some of its query changed or, by None, dropped."""
    given = request.args.to_dict(flat=False) | {"decided": None} | changes
    query = urlencode({name: value for name, value in given.items() if value is not None}, doseq=True)
    return quote(request.path) + (f"?{query}" if query else "")


def waiting() -> str:
    """How many pages are in the queue, in words; nothing if none are."""
    if "waiting" not in g:
        with archive().stores.catalogue.reading() as connection:
            g.waiting = shelves.waiting(connection, _MOST_COUNTED)
    return f"{_MOST_COUNTED - 1}+" if g.waiting == _MOST_COUNTED else str(g.waiting or "")


def link(view: str, **values: object) -> str:
    """The address of one of the review pages."""
    return url_for(f"review.{view}", **values)  # type: ignore[arg-type]


GLOBALS = {
    "KINDS": KINDS,
    "csrf": guard.csrf,
    "here": here,
    "just_decided": deciding.just_decided,
    "link": link,
    "waiting": waiting,
}
