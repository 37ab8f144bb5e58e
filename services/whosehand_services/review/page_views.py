"""Pages: their list, one page with its verdict and evidence, and the queue of those that wait for a person."""

import threading
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug import Response

from whosehand.catalogue import browsing, decisions, hands, job_rows, references
from whosehand.catalogue.browsing import PageFilter
from whosehand.curation.overlay import apply_decisions
from whosehand.errors import NotFound
from whosehand.methods.protocol import Box
from whosehand_services.access import archive
from whosehand_services.review import contact_sheets, decision_views

blueprint = Blueprint("pages", __name__)

_explaining = threading.BoundedSemaphore(4)  # someone who leafs through the queue must not occupy every thread


@blueprint.get("/pages")
def index() -> str:
    page_filter = PageFilter(request.args.get("search", "").strip())
    with archive().stores.catalogue.reading() as connection:
        summaries, part = contact_sheets.sheet_of(
            connection, page_filter, None if page_filter.search else page_filter.count(connection)
        )
        if by_alias := bool(page_filter.search and not summaries):
            summaries = contact_sheets.summaries(
                connection, browsing.keys_ever_named(connection, page_filter.search, contact_sheets.SIZE)
            )
    return render_template("pages.html", summaries=summaries, by_alias=by_alias, part=part, search=page_filter.search)


@blueprint.get("/pages/<key>")
def show(key: str) -> str:
    """With `job`, the answer of that job rather than the latest."""
    with archive().stores.catalogue.reading() as connection:
        return render_template("page.html", **_about(connection, key))


@blueprint.get("/pages/<key>/why/<int(max=100):rank>")
def why(key: str, rank: int) -> str | Response:
    """The evidence for the candidate at a rank, counted from 1.

    With `bare`, only the part that a page fetches, or the status 202 if the page should ask again shortly.
    """
    with archive().stores.catalogue.reading() as connection:
        found = job_rows.for_page(connection, key, request.args.get("job"))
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


@blueprint.get("/queue")
def queue() -> str | Response:
    """The most doubtful page, or the one that follows the page `after`; past the last, the first again."""
    with archive().stores.catalogue.reading() as connection:
        key = browsing.next_in_queue(connection, request.args.get("after")) or browsing.next_in_queue(connection)
        if key is None:
            last = decision_views.last_own(connection)
            return render_template("queue_empty.html", last=last, has_references=references.exist(connection))
    return redirect(url_for(".queued", key=key, decided=request.args.get("decided")), 303)


@blueprint.get("/queue/<key>")
def queued(key: str) -> str:
    with archive().stores.catalogue.reading() as connection:
        return render_template(
            "page.html",
            **_about(connection, key),
            in_queue=True,
            last=decision_views.last_own(connection),
            previous=browsing.next_in_queue(connection, key, backwards=True),
            following=browsing.next_in_queue(connection, key),
        )


def _about(connection: Connection, key: str) -> dict[str, Any]:
    summary = browsing.summary(connection, key)
    job = request.args.get("job") or (summary.answer.job if summary.answer else None)
    found = job_rows.for_page(connection, key, job)
    row = apply_decisions(connection, [found[1]])[0] if found else None
    subject = row.key if row and row.key else key  # a document is decided on at its first page
    return {
        "summary": summary,
        "row": row,
        "subject": subject,
        "was_read": browsing.was_read(connection, key),
        "hand": hands.of_pages(connection, [key]).get(key),
        "standing": decision_views.summarise(
            connection, decisions.on_pages(connection, [subject]).get(subject, [])[::-1]
        ),
    }


def _place(key: str, box: Box) -> str:
    return url_for(".show", key=key, _anchor=",".join(map(str, box)))
