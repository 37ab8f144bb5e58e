"""Hands, each as a contact sheet."""

from flask import Blueprint, render_template, request

from whosehand.catalogue import browsing, hands
from whosehand.catalogue.browsing import PageFilter
from whosehand_services.access import archive
from whosehand_services.review import contact_sheets
from whosehand_services.review.paging import Pagination

blueprint = Blueprint("hands", __name__)


@blueprint.get("/hands")
def index() -> str:
    part = Pagination(contact_sheets.GROUPS)
    with archive().stores.catalogue.reading() as connection:
        listed = part.of(hands.listed(connection, *part.window))
        samples = [PageFilter(hand=hand.hand).keys(connection, contact_sheets.SAMPLES) for hand in listed]
        has_pages = bool(PageFilter().keys(connection, 1))
    return render_template("hands.html", hands=list(zip(listed, samples, strict=True)), part=part, has_pages=has_pages)


@blueprint.get("/hand")
def show() -> str:
    with archive().stores.catalogue.reading() as connection:
        hand = browsing.hand(connection, request.args.get("hand", ""))
        summaries, part = contact_sheets.sheet_of(connection, PageFilter(hand=hand.hand), hand.pages)
    return render_template("hand.html", hand=hand, summaries=summaries, part=part)
