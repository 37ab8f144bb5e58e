"""Writers and their references."""

from flask import Blueprint, render_template, request

from whosehand.catalogue import shelves
from whosehand.catalogue.shelves import Shelf
from whosehand_services.access import archive
from whosehand_services.review import sheets
from whosehand_services.review.paging import Part

blueprint = Blueprint("writers", __name__)

_SUGGESTIONS = 20


@blueprint.get("/writers")
def index() -> str:
    part, search = Part(sheets.GROUPS), request.args.get("named", "").strip()
    with archive().stores.catalogue.reading() as connection:
        listed = part.of(shelves.writers(connection, *part.window, search))
        samples = [Shelf(writer=writer.writer).keys(connection, sheets.SAMPLES) for writer in listed]
    return render_template("writers.html", writers=list(zip(listed, samples, strict=True)), part=part, search=search)


@blueprint.get("/writers/suggestions")
def suggestions() -> list[str]:
    with archive().stores.catalogue.reading() as connection:
        found = shelves.writers(connection, _SUGGESTIONS, search=request.args.get("named", "").strip())
    return [writer.writer for writer in found]


@blueprint.get("/writer")
def show() -> str:
    shelf = Shelf(writer=request.args.get("writer", ""))
    with archive().stores.catalogue.reading() as connection:
        cards, part = sheets.sheet_of(connection, shelf, shelf.count(connection))
    return render_template("writer.html", writer=shelf.writer, cards=cards, part=part)
