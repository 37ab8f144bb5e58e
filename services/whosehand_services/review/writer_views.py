"""Writers and their references."""

from flask import Blueprint, render_template, request

from whosehand.archive.reader import PageFilter
from whosehand_services.access import reader
from whosehand_services.review import contact_sheets
from whosehand_services.review.paging import Pagination

blueprint = Blueprint("writers", __name__)

_SUGGESTIONS = 20


@blueprint.get("/writers")
def index() -> str:
    part, search = Pagination(contact_sheets.GROUPS), request.args.get("named", "").strip()
    listed = part.of(reader().writers(*part.window, search))
    samples = [reader().page_keys(PageFilter(writer=writer.writer), contact_sheets.SAMPLES) for writer in listed]
    return render_template("writers.html", writers=list(zip(listed, samples, strict=True)), part=part, search=search)


@blueprint.get("/writers/suggestions")
def suggestions() -> list[str]:
    found = reader().writers(_SUGGESTIONS, search=request.args.get("named", "").strip())
    return [writer.writer for writer in found]


@blueprint.get("/writer")
def show() -> str:
    page_filter = PageFilter(writer=request.args.get("writer", ""))
    summaries, part = contact_sheets.sheet_of(page_filter, reader().count_pages(page_filter))
    record = reader().writer(page_filter.writer or "")
    return render_template("writer.html", writer=page_filter.writer, record=record, summaries=summaries, part=part)
