"""Hands, each as a contact sheet."""

from flask import Blueprint, render_template, request

from whosehand.archive.reader import PageFilter
from whosehand_services.access import reader
from whosehand_services.review import contact_sheets
from whosehand_services.review.paging import Pagination

blueprint = Blueprint("hands", __name__)

_SUGGESTIONS = 20


@blueprint.get("/hands")
def index() -> str:
    search = request.args.get("named", "").strip()
    part = Pagination(contact_sheets.GROUPS, reader().count_hands(search))
    listed = part.of(reader().hands(*part.window, search))
    samples = [reader().page_keys(PageFilter(hand=hand.hand), contact_sheets.SAMPLES) for hand in listed]
    has_pages = bool(reader().page_keys(PageFilter(), 1))
    hands = list(zip(listed, samples, strict=True))
    return render_template("hands.html", hands=hands, part=part, has_pages=has_pages, search=search)


@blueprint.get("/hands/suggestions")
def suggestions() -> list[str]:
    found = reader().hands(_SUGGESTIONS, search=request.args.get("named", "").strip())
    return list(dict.fromkeys(hand.writer or hand.hand for hand in found))


@blueprint.get("/hand")
def show() -> str:
    hand = reader().hand(request.args.get("hand", ""))
    summaries, part = contact_sheets.sheet_of(PageFilter(hand=hand.hand), hand.pages)
    return render_template("hand.html", hand=hand, summaries=summaries, part=part)
