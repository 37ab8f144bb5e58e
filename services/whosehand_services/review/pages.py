"""Pages: their list, one page with its verdict and evidence, and the queue of those that wait for a person."""

import threading
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug import Response

from whosehand.catalogue import answers, decisions, hands, references, shelves
from whosehand.catalogue.shelves import Shelf
from whosehand.curation.overlay import as_decided
from whosehand.errors import NotFound
from whosehand.methods.protocol import Box
from whosehand_services.access import archive
from whosehand_services.review import deciding, sheets

blueprint = Blueprint("pages", __name__)

_explaining = threading.BoundedSemaphore(4)  # someone who leafs through the queue must not occupy every thread


@blueprint.get("/pages")
def index() -> str:
    shelf = Shelf(request.args.get("search", "").strip())
    with archive().stores.catalogue.reading() as connection:
        cards, part = sheets.sheet_of(connection, shelf, None if shelf.search else shelf.count(connection))
        if by_alias := bool(shelf.search and not cards):
            cards = sheets.cards(connection, shelves.once_called(connection, shelf.search, sheets.SIZE))
    return render_template("pages.html", cards=cards, by_alias=by_alias, part=part, search=shelf.search)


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
        found = answers.for_page(connection, key, request.args.get("job"))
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
        key = shelves.next_waiting(connection, request.args.get("after")) or shelves.next_waiting(connection)
        if key is None:
            last = deciding.last_own(connection)
            return render_template("queue_empty.html", last=last, has_references=references.exist(connection))
    return redirect(url_for(".queued", key=key, decided=request.args.get("decided")), 303)


@blueprint.get("/queue/<key>")
def queued(key: str) -> str:
    with archive().stores.catalogue.reading() as connection:
        return render_template(
            "page.html",
            **_about(connection, key),
            in_queue=True,
            last=deciding.last_own(connection),
            previous=shelves.next_waiting(connection, key, backwards=True),
            following=shelves.next_waiting(connection, key),
        )


def _about(connection: Connection, key: str) -> dict[str, Any]:
    card = shelves.card(connection, key)
    job = request.args.get("job") or (card.answer.job if card.answer else None)
    found = answers.for_page(connection, key, job)
    row = as_decided(connection, [found[1]])[0] if found else None
    subject = row.key if row and row.key else key  # a document is decided on at its first page
    return {
        "card": card,
        "row": row,
        "subject": subject,
        "was_read": shelves.was_read(connection, key),
        "hand": hands.of_pages(connection, [key]).get(key),
        "standing": deciding.told(connection, decisions.on_pages(connection, [subject]).get(subject, [])[::-1]),
    }


def _place(key: str, box: Box) -> str:
    return url_for(".show", key=key, _anchor=",".join(map(str, box)))
