"""Stores people's decisions, which are only ever added or marked as undone.

They hold writers by id, and are read with names.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from whosehand.catalogue import clock, volumes, writers
from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import decisions, followers, pages
from whosehand.errors import NotFound
from whosehand.records.decisions import Choice, Decision
from whosehand.standing.writers import Change, WriterNames

_STANDING = decisions.c.undone.is_(None)
_WRITER_FIELDS = ("writer", "overrules")


class OnHands(NamedTuple):
    """A decision on hands. Its `pages` include those that followed them later."""

    decision: Decision
    held: dict[str, str]
    """The pages that it keeps in place, each with the machine's hand at the time."""


def add(
    connection: Connection,
    choice: Choice,
    held: Mapping[str, str] | Change | None = None,
    overrules: str | None = None,
    divided_by: str | None = None,
) -> Decision:
    """Store a choice whose pages are keys.

    Args:
        held: For hands, the pages to keep where the person saw them. For a writer, the change.
        overrules: The writer whom an earlier word had given.
        divided_by: For a passage, the job that found it.
    """
    said = choice.model_dump(mode="json", exclude_defaults=True, exclude={"seen", "new_writer"})
    said |= {"overrules": overrules} if overrules else {}
    if choice.action != "rename":
        names = writers.names(connection)
        said |= {field: names.id(said[field]) for field in _WRITER_FIELDS if field in said}
    on = "volume" if choice.job else "hands" if choice.hands else "page"
    subject = "writers" if isinstance(held, Change) else on
    values = {
        "page_key": choice.pages[0] if subject == "page" else None,
        "subject": subject,
        "choice": json.dumps(said, ensure_ascii=False),
        "held": json.dumps(held._asdict() if isinstance(held, Change) else held or {}),
        "date": clock.read(connection),
    }
    answered_by = select(pages.c.answer_job).where(pages.c.key == values["page_key"])
    values["rests_on"] = divided_by or connection.scalar(answered_by)
    return get(connection, connection.execute(insert(decisions).returning(decisions.c.id), values).scalar_one())


def undo(connection: Connection, decision_id: int, person: str) -> Decision:
    standing = update(decisions).where(decisions.c.id == decision_id, _STANDING)
    connection.execute(standing.values(undone=clock.read(connection), undone_by=person))
    return get(connection, decision_id)


def join(connection: Connection, ids: Sequence[int]) -> None:
    """Note that these decisions were made in one go."""
    for chunk in chunks(ids):
        connection.execute(update(decisions).where(decisions.c.id.in_(chunk)).values(made_with=ids[0]))


def made_together(connection: Connection, ids: Iterable[int]) -> dict[int, list[int]]:
    """Return for each of these decisions all that were made in one go with it, itself included."""
    other, found = decisions.alias(), {each: list[int]() for each in ids}
    pairs = select(decisions.c.id, other.c.id).join(other, other.c.made_with == decisions.c.made_with)
    for chunk in chunks(found):
        for each, fellow in connection.execute(pairs.where(decisions.c.id.in_(chunk))):
            found[each].append(fellow)
    return {each: sorted(fellows) or [each] for each, fellows in found.items()}


def get(connection: Connection, decision_id: int) -> Decision:
    found = _select(connection, writers.names(connection), decisions.c.id == decision_id)
    if not found:
        raise NotFound(f"There is no decision {decision_id}. `whosehand decisions` lists them.")
    return found[0]


def latest(connection: Connection, limit: int, before: int | None = None) -> list[Decision]:
    """List decisions, newest first, undone ones included."""
    newest = select(decisions.c.id).order_by(decisions.c.id.desc()).limit(limit)
    if before is not None:
        newest = newest.where(decisions.c.id < before)
    return _select(connection, writers.names(connection), decisions.c.id.in_(newest))[::-1]


def last_on_a_page(connection: Connection, person: str) -> Decision | None:
    """Find a person's latest standing decision on a page."""
    mentions = decisions.c.choice.contains(json.dumps(person, ensure_ascii=False), autoescape=True)
    found = select(decisions.c.id, decisions.c.choice).where(decisions.c.page_key.is_not(None), _STANDING, mentions)
    with connection.execute(found.order_by(decisions.c.id.desc())) as rows:
        newest = next((row.id for row in rows if json.loads(row.choice)["person"] == person), None)
    return None if newest is None else get(connection, newest)


def newest_id(connection: Connection) -> int:
    """Return an id that no decision has passed, and that every later one will."""
    return connection.scalar(select(func.max(decisions.c.id))) or 0


def on_pages(connection: Connection, keys: Iterable[str], names: WriterNames) -> dict[str, list[Decision]]:
    """Return the standing decisions on each page, oldest first."""
    found: dict[str, list[Decision]] = {}
    for chunk in chunks(set(keys)):
        for decision in _select(connection, names, decisions.c.page_key.in_(chunk), _STANDING):
            found.setdefault(decision.pages[0], []).append(decision)
    return found


def decided_pages(connection: Connection) -> set[str]:
    """Return the pages on which some decision stands."""
    return set(connection.scalars(select(decisions.c.page_key).where(decisions.c.subject == "page", _STANDING)))


def on_hands(connection: Connection) -> list[OnHands]:
    """Return the standing decisions on hands, oldest first."""
    which = decisions.c.subject == "hands", _STANDING
    kept = select(decisions.c.id, decisions.c.held).where(*which)
    held = {decision_id: json.loads(stored) for decision_id, stored in connection.execute(kept)}
    moved: dict[int, list[str]] = {}
    for key, decision_id, hand in connection.execute(select(followers)):
        if hand is None:
            moved.setdefault(decision_id, []).append(key)
        elif decision_id in held:
            held[decision_id][key] = hand
    return [
        OnHands(each.model_copy(update={"pages": (*each.pages, *moved.get(each.id, ()))}), held.get(each.id, {}))
        for each in _select(connection, writers.names(connection), *which)
    ]


def on_hands_briefly(connection: Connection) -> list[Decision]:
    """Return the standing decisions on hands, oldest first, without the pages that they hold."""
    return _select(connection, writers.names(connection), decisions.c.subject == "hands", _STANDING)


def on_volume_pages(connection: Connection, keys: Iterable[str]) -> dict[str, Decision]:
    """Return the decision that names each page's hand in its volume, for those that have one."""
    if not (ids := volumes.namings(connection, keys)):
        return {}
    names = writers.names(connection)
    said = {
        decision.id: decision
        for chunk in chunks(set(ids.values()))
        for decision in _select(connection, names, decisions.c.id.in_(chunk))
    }
    return {key: said[decision_id] for key, decision_id in ids.items()}


def add_followers(connection: Connection, new: Iterable[tuple[str, int, str | None]]) -> None:
    """Extend decisions on hands to more pages, each given by its key, the decision and any hand to hold it in."""
    for chunk in chunks(new):
        upsert(connection, followers, [dict(zip(followers.c.keys(), row, strict=True)) for row in chunk])


def _select(connection: Connection, names: WriterNames, *conditions: ColumnElement[bool]) -> list[Decision]:
    def named(said: dict[str, Any]) -> dict[str, Any]:
        if said["action"] == "rename":
            return said
        return said | {field: names.name(said[field]) for field in _WRITER_FIELDS if field in said}

    found = select(decisions.c.choice, *decisions.c["id", "date", "undone", "undone_by"]).where(*conditions)
    return [
        Decision(**named(json.loads(row.choice)), id=row.id, date=row.date, undone=row.undone, undone_by=row.undone_by)
        for row in connection.execute(found.order_by(decisions.c.id))
    ]
