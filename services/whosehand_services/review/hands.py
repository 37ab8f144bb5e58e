"""Hands, each as a contact sheet."""

from flask import Blueprint, render_template, request

from whosehand.catalogue import hands, shelves
from whosehand.catalogue.shelves import Shelf
from whosehand_services.access import archive
from whosehand_services.review import sheets
from whosehand_services.review.paging import Part

blueprint = Blueprint("hands", __name__)


@blueprint.get("/hands")
def index() -> str:
    part = Part(sheets.GROUPS)
    with archive().stores.catalogue.reading() as connection:
        listed = part.of(hands.listed(connection, *part.window))
        samples = [Shelf(hand=hand.hand).keys(connection, sheets.SAMPLES) for hand in listed]
        has_pages = bool(Shelf().keys(connection, 1))
    return render_template("hands.html", hands=list(zip(listed, samples, strict=True)), part=part, has_pages=has_pages)


@blueprint.get("/hand")
def show() -> str:
    with archive().stores.catalogue.reading() as connection:
        hand = shelves.hand(connection, request.args.get("hand", ""))
        cards, part = sheets.sheet_of(connection, Shelf(hand=hand.hand), hand.pages)
    return render_template("hand.html", hand=hand, cards=cards, part=part)
