"""People's decisions: making them, listing them and undoing them."""

from collections.abc import Sequence
from typing import get_args
from urllib.parse import parse_qs, urlsplit

from flask import Blueprint, make_response, redirect, render_template, request, url_for
from pydantic import Field
from werkzeug import Response

from whosehand.archive.reader import DecisionSummary
from whosehand.errors import Conflict, NotFound, UnusableInput, UsageError, WhichWriter
from whosehand.records.base import Record
from whosehand.records.decisions import Action, Choice, Decision
from whosehand.standing.writers import folded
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
    "rename": "Type the new name first.",
}


class _Older(Record):
    before: int | None = Field(default=None, ge=1, le=_MAX_ID)


class _JustDecided(Record):
    decided: int | None = Field(default=None, ge=1, le=_MAX_ID)


@blueprint.get("/decisions")
def index() -> str:
    found = reader().decisions(_AT_A_TIME + 1, query(_Older).before)
    return render_template("decisions.html", decisions=found[:_AT_A_TIME], more=len(found) > _AT_A_TIME)


@blueprint.post(f"/decisions/<any({', '.join(get_args(Action))}):action>")
def decide(action: str) -> Response:
    try:
        choices = _on_document(action) if "document" in request.form else [_choice(action)]
    except (UsageError, UnusableInput) as error:
        return make_response(render_template("not_decided.html", cause=str(error)), error.status)
    choice = choices[0]
    try:
        decision = archive().decide_together(choices)[0]
    except Conflict as error:
        answers = _answers(choice, error.writers) if isinstance(error, WhichWriter) else []
        cause = f"One of the ticked pages stands in the way. {error}" if choices[1:] and not answers else str(error)
        shown = render_template("not_decided.html", cause=cause, answers=answers, present=_address_of(choice))
        return make_response(shown, error.status)
    if action in ("merge", "split"):
        return redirect(url_for("review.hands.show", hand=decision.hands[0], decided=decision.id), 303)
    if action == "rename":
        return redirect(url_for("review.writers.show", writer=decision.to, decided=decision.id), 303)
    return _back(decision)


@blueprint.post(f"/decisions/<int(max={_MAX_ID}):decision_id>/undo")
def undo(decision_id: int) -> Response:
    set_aside = archive().undo_together if "together" in request.form else archive().undo
    decision = set_aside(decision_id, visitor().person)
    came_from = urlsplit(request.form.get("back", "")).path
    if decision.action == "split" and came_from == url_for("review.hands.show"):  # that hand is no more
        home = next((page.hand for page in reader().summaries(decision.pages[:1])), None)
        return redirect(url_for(f"review.hands.{'show' if home else 'index'}", hand=home, decided=decision.id), 303)
    if decision.action == "rename" and came_from == url_for("review.writers.show"):
        return redirect(url_for("review.writers.show", writer=decision.writer, decided=decision.id), 303)
    return _back(decision)


def _on_document(action: str) -> list[Choice]:
    """Read the same choice for each ticked page of a document, with the revision that was seen of that page."""
    if action not in ("confirm", "reject", "name") or not (keys := dict.fromkeys(request.form.getlist("page"))):
        raise UsageError("Tick the pages to decide on first.")
    return [_choice(action, key) for key in keys]


def _choice(action: str, page: str | None = None) -> Choice:
    form, keys = request.form, [page] if page else request.form.getlist("page")
    typed_hands = [] if action == "split" else form.getlist("hand")
    hands = typed_hands if "job" in form else list(dict.fromkeys(map(_hand, typed_hands)))
    writer, to = None if action == "split" else form.get("writer") or typed_name("typed"), typed_name("to")
    if {"name": not writer, "merge": len(hands) < 2, "split": not keys, "rename": not to}.get(action):
        raise UsageError(_LACKING[action])
    if to and "merge" in form and reader().writer(to) is None:
        raise NotFound(f"There is no writer called {to} to merge into. Choose one of the names that are suggested.")
    return Choice.checked(
        action=action,
        person=visitor().person,
        pages=keys,
        hands=hands,
        job=form.get("job"),
        passage=form.get("passage"),
        writer=writer,
        reference="reference" in form and action != "reject",
        to=to,
        merge="merge" in form,
        authority=form["authority"].strip() if "authority" in form else None,
        note=form.get("note", "").strip() or None,
        new_writer="new_writer" in form,
        seen=form.get(f"seen-{page}" if page else "seen"),
    )


def _answers(choice: Choice, known: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """List the ways to say which writer is meant: each a button's text, and what it changes in the form."""
    if choice.action == "merge":
        return [(f"The hand is {writer}'s", {"writer": writer}) for writer in known]
    if choice.action == "rename":
        answers = [(f"Merge {choice.writer} into {writer}", {"to": writer, "merge": "1"}) for writer in known]
    else:
        answers = [(f"I mean {writer}", {"writer": writer}) for writer in known]
    typed = choice.to or choice.writer
    return answers if typed in known else [*answers, (f"{typed} is another writer", {"new_writer": "1"})]


def _address_of(choice: Choice) -> str | None:
    if choice.job and choice.hands:
        return url_for("review.jobs.show", job_id=choice.job)
    if choice.hands:
        return url_for("review.hands.show", hand=choice.hands[0])
    back, document = urlsplit(on_this_site(request.form.get("back"))), request.form.get("document")
    if not (key := document or next(iter(choice.pages), None)):
        return None
    if back.path == url_for("review.queue.index"):
        return url_for("review.queue.show", key=key, by=parse_qs(back.query).get("by"))
    return url_for(f"review.{'documents' if document else 'pages'}.show", key=key)


def just_decided() -> DecisionSummary | None:
    """Fetch the decision that the address names as just made or undone."""
    if (decision_id := query(_JustDecided).decided) is None:
        return None
    return next((each for each in reader().decisions(1, decision_id + 1) if each.decision.id == decision_id), None)


def last_own() -> DecisionSummary | None:
    """Find the visitor's latest standing decision on a page."""
    return reader().last_decision_on_a_page(visitor().person)


def _hand(typed: str) -> str:
    """Find the hand that is meant by its number, or by the name of its writer."""
    number = typed.casefold().removeprefix("hand").strip()
    if number.isdecimal():
        return f"Hand {number.lstrip('0')}"
    near = reader().hands(_AT_A_TIME, search=typed) if typed.strip() else []
    named = [hand.hand for hand in near if folded(hand.writer or "") == folded(typed)]
    others = [hand for hand in named if hand not in request.form.getlist("hand")] or named
    if not others:
        raise NotFound(f"No hand is named {typed}. Give a hand's number, or the whole name of its writer.")
    if len(others) > 1:
        raise UsageError(f"{' and '.join(others)} are each named {typed}. Give the number of one.")
    return others[0]


def _back(decision: Decision) -> Response:
    back = on_this_site(request.form.get("back"))
    return redirect(f"{back}{'&' if '?' in back else '?'}decided={decision.id}", 303)
