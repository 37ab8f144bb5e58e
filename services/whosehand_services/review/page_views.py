"""Pages: their list, and one page with its verdict and evidence."""

import threading
from typing import Any

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from whosehand.archive.reader import PageFilter
from whosehand.errors import NotFound, UnusableInput
from whosehand.methods.protocol import Box
from whosehand_services.access import archive, reader
from whosehand_services.review import contact_sheets

blueprint = Blueprint("pages", __name__)

_MOST_BOXES = 100
_explaining = threading.BoundedSemaphore(4)  # someone who leafs through the queue must not occupy every thread


@blueprint.get("/pages")
def index() -> str:
    page_filter = PageFilter(request.args.get("search", "").strip())
    summaries, part = contact_sheets.sheet_of(
        page_filter, None if page_filter.search else reader().count_pages(page_filter)
    )
    return render_template("pages.html", summaries=summaries, part=part, search=page_filter.search)


@blueprint.get("/pages/<key>")
def show(key: str) -> str:
    """Show a page with its latest answer or, with `job`, the answer of that job. `divided` does so for passages."""
    return render_template("page.html", **about(key))


@blueprint.get("/pages/<key>/why/<int(max=100):rank>")
def why(key: str, rank: int) -> str | Response:
    """Show the evidence for the candidate at a rank, counted from 1.

    With `bare`, only the part that a page fetches, or the status 202 if the page should ask again shortly.
    """
    found = reader().answer(key, request.args.get("job"))
    if found is None or not 1 <= rank <= len(found[1].candidates):
        raise NotFound("There is no such answer for this page. Its job may be running again.")
    position, row = found
    bare = "bare" in request.args
    if not _explaining.acquire(blocking=not bare):
        return Response(status=202)
    try:
        evidence = archive().explainer.why(position, row, row.candidates[rank - 1])
    finally:
        _explaining.release()
    return render_template("evidence.html" if bare else "why.html", key=key, row=row, why=evidence, place=_place)


@blueprint.get("/jobs/<job_id>/likeness")
def likeness(job_id: str) -> str | Response:
    """Show the evidence for a comparison of two pages. `bare` is as for `why`."""
    job = reader().job(job_id)
    line = next(iter(reader().rows(job, 1)), None)
    if job.kind != "compare" or not (line and line.key and line.other_key):
        raise NotFound("This job holds no comparison of two pages.")
    bare = "bare" in request.args
    if not _explaining.acquire(blocking=not bare):
        return Response(status=202)
    try:
        pairs, obstacle = archive().explainer.between(job, line.key, line.other_key), ""
    except UnusableInput as error:
        pairs, obstacle = [], str(error)
    finally:
        _explaining.release()
    template = "likeness_pairs.html" if bare else "likeness.html"
    return render_template(template, job=job, pairs=pairs, obstacle=obstacle, place=_place)


def about(key: str) -> dict[str, Any]:
    """Gather what the template of one page needs."""
    details = reader().page_details(key, request.args.get("job"))
    others = [each for each in reader().on_same_page(details.summary.entry, _MOST_BOXES) if each.key != key]
    return details._asdict() | {
        "whole": next((each for each in others if not each.entry.region), None),
        "boxes": [each for each in others if each.entry.region],
        "passages": reader().passages(key, request.args.get("divided")),
        "pages_in_document": reader().count_pages(PageFilter(document=key)),
    }


def _place(key: str, box: Box) -> str:
    return url_for(".show", key=key, _anchor=",".join(map(str, box)))
