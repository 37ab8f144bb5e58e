"""Writers and their references."""

from flask import Blueprint, render_template, request

from whosehand.catalogue import browsing
from whosehand.catalogue.browsing import PageFilter
from whosehand_services.access import archive
from whosehand_services.review import contact_sheets
from whosehand_services.review.paging import Pagination

blueprint = Blueprint("writers", __name__)

_SUGGESTIONS = 20


@blueprint.get("/writers")
def index() -> str:
    part, search = Pagination(contact_sheets.GROUPS), request.args.get("named", "").strip()
    with archive().stores.catalogue.reading() as connection:
        listed = part.of(browsing.writers(connection, *part.window, search))
        samples = [PageFilter(writer=writer.writer).keys(connection, contact_sheets.SAMPLES) for writer in listed]
    return render_template("writers.html", writers=list(zip(listed, samples, strict=True)), part=part, search=search)


@blueprint.get("/writers/suggestions")
def suggestions() -> list[str]:
    with archive().stores.catalogue.reading() as connection:
        found = browsing.writers(connection, _SUGGESTIONS, search=request.args.get("named", "").strip())
    return [writer.writer for writer in found]


@blueprint.get("/writer")
def show() -> str:
    page_filter = PageFilter(writer=request.args.get("writer", ""))
    with archive().stores.catalogue.reading() as connection:
        summaries, part = contact_sheets.sheet_of(connection, page_filter, page_filter.count(connection))
    return render_template("writer.html", writer=page_filter.writer, summaries=summaries, part=part)
