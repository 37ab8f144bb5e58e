"""The queue of what waits for a person: a page at a time or, with `by=document`, a document at a time."""

from typing import Literal

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from whosehand.archive.reader import PageFilter
from whosehand.records.base import Record
from whosehand_services.access import archive, reader
from whosehand_services.review import auth, decision_views, document_views, page_views
from whosehand_services.review.forms import query

blueprint = Blueprint("queue", __name__)


class _Unit(Record):
    by: Literal["document"] | None = None


@blueprint.get("/queue")
def index() -> str | Response:
    """Go to the most doubtful page that no colleague has open.

    With `after`, go to the next such or, past the last, the first.
    """
    while key := _beside(request.args.get("after")) or _beside(None):
        if _reserve(key) is None:  # else a colleague was a moment quicker
            return redirect(url_for(".show", key=key, by=query(_Unit).by, decided=request.args.get("decided")), 303)
    _reserve(None)
    return render_template("queue_empty.html", last=decision_views.last_own(), has_references=reader().has_references())


@blueprint.get("/queue/<key>")
def show(key: str) -> str:
    """Show a page of the queue or, by document, its document if that has other pages."""
    as_document = query(_Unit).by and reader().count_pages(PageFilter(document=key)) > 1
    return render_template(
        "document.html" if as_document else "page.html",
        **(document_views.about(key) if as_document else page_views.about(key)),
        in_queue=True,
        colleague=_reserve(key),
        last=decision_views.last_own(),
        previous=_beside(key, backwards=True),
        following=_beside(key),
    )


def _beside(key: str | None, *, backwards: bool = False) -> str | None:
    return reader().next_in_queue(key, backwards=backwards, holder=auth.holder(), by_document=bool(query(_Unit).by))


def _reserve(key: str | None) -> str | None:
    """Reserve a page for the visitor. Someone who can only look keeps no page from the others."""
    return archive().reserve(key, auth.holder(), auth.visitor().person) if auth.visitor().writable else None
