"""Storing and undoing a person's decisions."""

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands, pages, passages, results, signatures, standing, writers
from whosehand.catalogue.database import lock
from whosehand.curation import naming, volume_hands
from whosehand.curation.grouping import refresh
from whosehand.curation.overlay import apply_decisions
from whosehand.curation.passage_pages import passage_meant
from whosehand.errors import Conflict, UnusableInput, WhichWriter
from whosehand.records.decisions import Choice, Decision
from whosehand.records.rows import Passage
from whosehand.standing.pages import Standing


def decide(connection: Connection, choice: Choice) -> Decision:
    """Store a decision, and apply it.

    Raises:
        Conflict: The page or hand has changed since the revision that the person saw.
        WhichWriter: The writer's name is almost a known one, or the decision would drop a name unasked.
    """
    lock(connection, "labels")
    if choice.action in ("rename", "authority"):
        return naming.decide_on_writer(connection, choice)
    if passage := passage_meant(connection, choice):
        choice = choice.model_copy(update={"pages": (passage.key,), "passage": None, "job": None})
    keys = tuple(dict.fromkeys(pages.resolve(connection, name) for name in choice.pages))
    choice = choice.model_copy(update={"pages": keys, "hands": tuple(dict.fromkeys(choice.hands))})
    if choice.writer is not None and not choice.new_writer:
        naming.query_spellings(connection, [choice.writer])
    elif (present := _present_name(connection, choice.writer)) != choice.writer:
        raise UnusableInput(f"{choice.writer} is a former name of {present}. Give the new writer another name.")
    if choice.action == "split":
        decision = _split(connection, choice)
    elif job_id := _volume_meant(connection, choice):
        decision = volume_hands.name(connection, choice, job_id)
    elif choice.hands:
        decision = _on_hands(connection, choice)
    else:
        decision = _on_page(connection, choice, passage)
    _settle(connection, decision)
    return decision


def undo(connection: Connection, decision_id: int, person: str) -> Decision:
    """Set a decision aside. It stays on record, with who undid it and when."""
    lock(connection, "labels")
    if (decision := decisions.get(connection, decision_id)).action == "rename":
        return naming.undo_renaming(connection, decision, person)
    decision = decisions.undo(connection, decision_id, person)
    _settle(connection, decision)
    return decision


def _settle(connection: Connection, decision: Decision) -> None:
    if decision.job:
        writers.refresh_volume_names(connection)
    elif decision.hands:
        refresh(connection)
    else:
        standing.settle(connection, decision.pages)


def _volume_meant(connection: Connection, choice: Choice) -> str | None:
    """Find the `changes` job whose hand a choice names, if it names no hand of `group`."""
    if choice.job or choice.action != "name" or not choice.hands or hands.ever_existed(connection, choice.hands[0]):
        return choice.job
    return volume_hands.job_with(connection, choice.hands[0])


def _on_page(connection: Connection, choice: Choice, passage: Passage | None) -> Decision:
    key = choice.pages[0]
    now = standing.of_page(connection, key)
    if choice.seen not in (None, now.revision):
        raise Conflict(f"This page has changed since you saw it, so your decision was not saved. {_state(now)}")
    writer = _present_name(connection, choice.writer) or now.writer or _proposed(connection, key, passage)
    if choice.action == "withdraw" and (now.label is None or now.label != writer):
        raise UnusableInput(f"This page is not a reference{f' of {writer}' if now.label else ''}. {_state(now)}")
    if writer is None:
        raise UnusableInput(f"No writer has been proposed for this page. Give the writer to {choice.action}.")
    if choice.reference and not now.is_reference and (why := _why_unusable(connection, key)):
        raise UnusableInput(f"This page cannot serve as a reference, so nothing was saved. {why}")
    displaces = now.writer == writer if choice.action == "reject" else now.writer != writer
    said, divided_by = choice.model_copy(update={"writer": choice.writer or writer}), passage.job if passage else None
    return decisions.add(connection, said, overrules=now.writer if displaces else None, divided_by=divided_by)


def _why_unusable(connection: Connection, key: str) -> str | None:
    """Return the reason why a page is unusable, if there is one.

    Signatures may have been cleared since the page was found blank, but its answer still says so.
    """
    answer = results.latest(connection, [key]).get(key)
    blank = answer.reason if answer and answer.verdict == "too_little_writing" else None
    return signatures.why_unusable(connection, key) or blank


def _present_name(connection: Connection, typed: str | None) -> str | None:
    names = writers.names(connection)
    return None if typed is None else names.name(names.id(typed))


def _proposed(connection: Connection, key: str, passage: Passage | None) -> str | None:
    """Find the writer that the machine proposed: for the passage that is meant, else in the page's latest answer."""
    if passage and passage.nearest:
        return _present_name(connection, passage.nearest)
    for row in apply_decisions(connection, list(results.latest(connection, [key]).values())):
        alone = next((page.nearest for page in row.pages if page.key == key), None)
        return row.writer or (alone if key != row.key else None) or row.nearest
    divided = passages.of_page(connection, key)
    return _present_name(connection, divided[0].nearest) if divided else None


def _state(now: Standing) -> str:
    who = f" The latest decision on it is {now.decisions[-1].person}'s." if now.decisions else ""
    if now.writer is None:
        return f"No person's word gives it a writer.{who}"
    return f"It is now {'a reference of' if now.is_reference else 'attributed to'} {now.writer}.{who}"


def _split(connection: Connection, choice: Choice) -> Decision:
    if len(hands.of_pages(connection, choice.pages)) < len(choice.pages):
        raise UnusableInput("Only pages that have a hand can be split from it. Run `whosehand group` first.")
    return decisions.add(connection, choice.model_copy(update={"hands": tuple(hands.new_names(connection, 1))}))


def _on_hands(connection: Connection, choice: Choice) -> Decision:
    """Store a decision on hands.

    The pages that the person saw in these hands are held in them, so that no regrouping takes them away.
    """
    seen = [hands.get(connection, name) for name in choice.hands]
    if choice.seen not in (None, seen[0].revision):
        state = f"It is now named {seen[0].writer}." if seen[0].writer else "It now has no name."
        raise Conflict(f"{seen[0].hand} has changed since you saw it, so your decision was not saved. {state}")
    named = list(dict.fromkeys(hand.writer for hand in seen if hand.writer))
    if len(named) > 1 and choice.writer is None:
        raise WhichWriter(
            f"These hands are named {' and '.join(named)}, and merging them would drop a name. "
            "Say whose the merged hand is, with `whosehand … --writer`.",
            *named,
        )
    held, writer = hands.grouped_shown_in(connection, choice.hands), _present_name(connection, choice.writer)
    return decisions.add(connection, choice, held, next((name for name in named if writer not in (None, name)), None))
