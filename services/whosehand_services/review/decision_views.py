"""People's decisions: making them, listing them and undoing them."""

from urllib.parse import urlsplit

from flask import Blueprint, redirect, render_template, request, url_for
from pydantic import Field
from werkzeug import Response

from whosehand.archive.reader import DecisionSummary
from whosehand.errors import UsageError
from whosehand.records.base import Record
from whosehand.records.decisions import Choice, Decision
from whosehand_services.access import archive, reader
from whosehand_services.review.auth import on_this_site, visitor
from whosehand_services.review.forms import query, typed_name

blueprint = Blueprint("decisions", __name__)

_AT_A_TIME = 50
_MAX_ID = 2**53
_LACKING = {
    "name": "Type the writer's name first.",
    "merge": "Choose at least two hands to merge.",
    "split": "Tick the pages that are not in this hand first.",
}


class _Query(Record):
    before: int | None = Field(default=None, ge=1, le=_MAX_ID)
    decided: int | None = Field(default=None, ge=1, le=_MAX_ID)


@blueprint.get("/decisions")
def index() -> str:
    found = reader().decisions(_AT_A_TIME + 1, query(_Query).before)
    return render_template("decisions.html", decisions=found[:_AT_A_TIME], more=len(found) > _AT_A_TIME)


@blueprint.post("/decisions/<any(confirm, reject, name, merge, split):action>")
def decide(action: str) -> Response:
    keys = request.form.getlist("page")
    hands = [] if action == "split" else list(dict.fromkeys(map(_hand, request.form.getlist("hand"))))
    writer = None if action in ("merge", "split") else request.form.get("writer") or typed_name("typed")
    if {"name": not writer, "merge": len(hands) < 2, "split": not keys}.get(action):
        raise UsageError(_LACKING[action])
    reference = "reference" in request.form and action != "reject"
    choice = Choice.checked(
        action=action, person=visitor().person, pages=keys, hands=hands, writer=writer, reference=reference
    )
    decision = archive().decide(choice)
    if action in ("merge", "split"):
        return redirect(url_for("review.hands.show", hand=decision.hands[0], decided=decision.id), 303)
    return _back(decision)


@blueprint.post(f"/decisions/<int(max={_MAX_ID}):decision_id>/undo")
def undo(decision_id: int) -> Response:
    decision = archive().undo(decision_id, visitor().person)
    if decision.action == "split" and urlsplit(request.form.get("back", "")).path == url_for("review.hands.show"):
        return redirect(url_for("review.hands.index", decided=decision.id), 303)  # that hand is no more
    return _back(decision)


def just_decided() -> DecisionSummary | None:
    """The decision that the address names as just made or undone."""
    if (decision_id := query(_Query).decided) is None:
        return None
    return next((each for each in reader().decisions(1, decision_id + 1) if each.decision.id == decision_id), None)


def last_own() -> DecisionSummary | None:
    """The visitor's latest standing decision on a page, if it is among the archive's latest."""
    for decision, page in reader().decisions(_AT_A_TIME):
        if decision.person == visitor().person and not decision.undone and not decision.hands:
            return DecisionSummary(decision, page)
    return None


def _hand(typed: str) -> str:
    """A hand may be given by its number alone."""
    number = typed.casefold().removeprefix("hand").strip()
    return f"Hand {number}" if number.isdecimal() else typed


def _back(decision: Decision) -> Response:
    back = on_this_site(request.form.get("back"))
    return redirect(f"{back}{'&' if '?' in back else '?'}decided={decision.id}", 303)
