"""People's decisions: only ever added or marked as undone."""

import json
import time
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, insert, select, update

from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import decisions, pages
from whosehand.errors import NotFound
from whosehand.records.decisions import Choice, Decision

_STANDING = decisions.c.undone.is_(None)


def add(connection: Connection, choice: Choice, held: Mapping[str, str]) -> Decision:
    """Store a choice whose pages are keys. `held` keeps pages in the hands where the person saw them."""
    values = {
        "page_key": None if choice.hands else choice.pages[0],
        "choice": choice.model_dump_json(exclude_defaults=True),
        "held": json.dumps(held),
        "date": time.time(),
    }
    return get(connection, connection.execute(insert(decisions).returning(decisions.c.id), values).scalar_one())


def undo(connection: Connection, decision_id: int, person: str) -> Decision:
    standing = update(decisions).where(decisions.c.id == decision_id, _STANDING)
    connection.execute(standing.values(undone=time.time(), undone_by=person))
    return get(connection, decision_id)


def get(connection: Connection, decision_id: int) -> Decision:
    found = _select(connection, decisions.c.id == decision_id)
    if not found:
        raise NotFound(f"There is no decision {decision_id}. `whosehand decisions` lists them.")
    return found[0]


def latest(connection: Connection, limit: int, before: int | None = None) -> list[Decision]:
    """Decisions, newest first, undone ones included."""
    newest = select(decisions.c.id).order_by(decisions.c.id.desc()).limit(limit)
    if before is not None:
        newest = newest.where(decisions.c.id < before)
    return _select(connection, decisions.c.id.in_(newest))[::-1]


def on_pages(connection: Connection, keys: Iterable[str]) -> dict[str, list[Decision]]:
    """The standing decisions on who wrote each page, oldest first."""
    found: dict[str, list[Decision]] = {}
    for chunk in chunks(set(keys)):
        for decision in _select(connection, decisions.c.page_key.in_(chunk), _STANDING):
            found.setdefault(decision.pages[0], []).append(decision)
    return found


def on_hands(connection: Connection) -> tuple[list[Decision], dict[str, str]]:
    """The standing decisions on hands, oldest first, and the pages that they hold in place."""
    which = decisions.c.page_key.is_(None), _STANDING
    held: dict[str, str] = {}
    for kept in connection.scalars(select(decisions.c.held).where(*which).order_by(decisions.c.id.desc())):
        held.update(json.loads(kept))
    return _select(connection, *which), held


def enrolment(connection: Connection, key: str) -> tuple[str | None, float]:
    """The writer that a page was enrolled for, and when."""
    writer, date = connection.execute(select(pages.c.enrolled_as, pages.c.enrolled_at).where(pages.c.key == key)).one()
    return writer, date or 0.0


def settle(connection: Connection, key: str, writer: str | None, decided: bool) -> None:
    """Store what a page's decisions come to: whose reference it is, and whether it has been reviewed."""
    connection.execute(update(pages).where(pages.c.key == key).values(writer=writer, decided=decided))


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Decision]:
    found = select(decisions.c.choice, *decisions.c["id", "date", "undone", "undone_by"]).where(*conditions)
    return [
        Decision(**json.loads(row.choice), id=row.id, date=row.date, undone=row.undone, undone_by=row.undone_by)
        for row in connection.execute(found.order_by(decisions.c.id))
    ]
