"""What surrounds every view: the front page, the navigation, and errors as pages."""

from importlib.resources import files
from urllib.parse import quote, urlencode, urlsplit

from flask import Blueprint, Response, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response as AnyResponse

from whosehand.archive.reader import PageFilter
from whosehand.colouring import LEGEND
from whosehand.errors import NotAllowed
from whosehand.questions import question_for
from whosehand.records.rows import ROW_TYPES
from whosehand_services.access import archive, reader
from whosehand_services.api.problems import problem_details
from whosehand_services.review import auth, decision_views, places

blueprint = Blueprint("layout", __name__)

_MOST_COUNTED = 1_000
_RECENT_JOBS = 6


@blueprint.get("/")
def home() -> str:
    latest = archive().jobs(_RECENT_JOBS)
    return render_template(
        "home.html",
        has_references=reader().has_references(),
        pages=reader().count_pages(PageFilter()),
        jobs=latest,
        first_page_ids=reader().first_page_ids(latest),
    )


@blueprint.get("/common.css")
def common_style() -> AnyResponse:
    """Serve the styles that the reports have too."""
    response = Response((files("whosehand.evidence") / "templates/attribution.css").read_bytes(), mimetype="text/css")
    response.cache_control.no_cache = True
    response.add_etag()
    return response.make_conditional(request)


def as_page(error: Exception) -> AnyResponse:
    """Show an error as a page, or send someone who is not signed in to do so."""
    problem = problem_details(error)
    if problem.status == NotAllowed.status:
        return redirect(_sign_in_address(), 303)
    return make_response(render_template("error.html", problem=problem), problem.status)


def _sign_in_address() -> str:
    """Give the address of the sign-in page, which leads back to where the visitor was and says what was not done."""
    if request.method == "GET" or request.blueprint == "review.sign_in":
        return url_for("review.sign_in.form", next=here() if request.method == "GET" and request.path != "/" else None)
    came_from = urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl()
    lost = "decision" if request.endpoint == "review.decisions.decide" else "change"
    return url_for("review.sign_in.form", next=auth.on_this_site(came_from), lost=lost)


def here(**changes: object) -> str:
    """Give the address of this view, with some of its query changed or, by None, dropped."""
    given = request.args.to_dict(flat=False) | {"decided": None} | changes
    query = urlencode({name: value for name, value in given.items() if value is not None}, doseq=True)
    return quote(request.path) + (f"?{query}" if query else "")


def waiting() -> str:
    """Say how many pages are in the queue, in words; nothing if none are."""
    if "waiting" not in g:
        g.waiting = reader().queue_length(_MOST_COUNTED)
    return f"{_MOST_COUNTED - 1}+" if g.waiting == _MOST_COUNTED else str(g.waiting or "")


def link(view: str, **values: object) -> str:
    """Give the address of one of the review pages."""
    return url_for(f"review.{view}", **values)  # type: ignore[arg-type]


GLOBALS = {
    "LEGEND": LEGEND,
    "QUESTIONS": {kind: question_for(kind) for kind in ROW_TYPES},
    "csrf": auth.csrf,
    "here": here,
    "just_decided": decision_views.just_decided,
    "link": link,
    "places": places,
    "waiting": waiting,
}
