"""Storing and undoing a person's decisions."""

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands, pages, results
from whosehand.catalogue.database import lock
from whosehand.curation.grouping import refresh
from whosehand.errors import NotFound, UnusableInput
from whosehand.records.decisions import Choice, Decision


def decide(connection: Connection, choice: Choice) -> Decision:
    lock(connection, "labels")
    keys = tuple(dict.fromkeys(pages.resolve(connection, name) for name in choice.pages))
    choice = choice.model_copy(update={"pages": keys, "hands": tuple(dict.fromkeys(choice.hands))})
    if choice.action == "split":
        decision = decisions.add(connection, _with_new_hand(connection, choice), {})
    elif choice.hands:
        decision = decisions.add(connection, choice, _pages_to_hold(connection, choice))
    else:
        decision = decisions.add(connection, _with_writer(connection, choice), {})
    _settle(connection, decision)
    return decision


def undo(connection: Connection, decision_id: int, person: str) -> Decision:
    """Set a decision aside. It stays on record, with who undid it and when."""
    lock(connection, "labels")
    decision = decisions.undo(connection, decision_id, person)
    _settle(connection, decision)
    return decision


def _with_writer(connection: Connection, choice: Choice) -> Choice:
    if choice.writer is not None:
        return choice
    attribution = results.latest_attribution(connection, choice.pages[0])
    if attribution is None or attribution.nearest is None:
        raise UnusableInput(f"No writer has been proposed for this page. Give the writer to {choice.action}.")
    return choice.model_copy(update={"writer": attribution.nearest})


def _with_new_hand(connection: Connection, choice: Choice) -> Choice:
    if len(hands.of_pages(connection, choice.pages)) < len(choice.pages):
        raise UnusableInput("Only pages that have a hand can be split from it. Run `whosehand group` first.")
    return choice.model_copy(update={"hands": tuple(hands.new_names(connection, 1))})


def _pages_to_hold(connection: Connection, choice: Choice) -> dict[str, str]:
    """The machine's hand for each page that the person saw in these hands, so that no regrouping takes it away."""
    existing = {hand.hand for hand in hands.listed(connection)}
    for name in choice.hands:
        if name not in existing:
            raise NotFound(f"There is no hand called {name}. `whosehand hands` lists them.")
    machine = hands.grouped(connection)
    seen = hands.of_pages(connection, machine)
    return {key: hand for key, hand in machine.items() if seen[key][0] in choice.hands}


def _settle(connection: Connection, decision: Decision) -> None:
    if decision.hands:
        refresh(connection)
        return
    key = decision.pages[0]
    standing = decisions.on_pages(connection, [key]).get(key, [])
    writer, enrolled_at = decisions.enrolment(connection, key)
    for later in standing:
        if later.date.timestamp() < enrolled_at:
            continue
        if later.action == "reject":
            writer = None if later.writer == writer else writer
        elif later.reference or writer is not None:
            writer = later.writer
    decisions.settle(connection, key, writer, decided=bool(standing))
