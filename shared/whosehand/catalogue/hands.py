"""Hands: the machine's grouping of pages, and the grouping that results once decisions are applied."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, insert, select, update

from whosehand.catalogue import writers
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import hands, pages
from whosehand.errors import NotFound
from whosehand.records.inventory import Hand
from whosehand.standing.pages import revision_of


def new_names(connection: Connection, count: int) -> list[str]:
    """Make names that no hand has ever had."""
    first = (connection.scalar(select(func.max(hands.c.number))) or 0) + 1
    new = {f"Hand {number}": number for number in range(first, first + count)}
    for chunk in chunks(new.items()):
        connection.execute(insert(hands), [{"name": name, "number": number, "size": 0} for name, number in chunk])
    return list(new)


def grouped(connection: Connection) -> dict[str, str]:
    """Return the machine's hand for each page that has one."""
    return _column(connection, "grouped_as")


def set_grouped(connection: Connection, hand_of: Mapping[str, str]) -> None:
    _set_column(connection, "grouped_as", hand_of)


def publish(connection: Connection, hand_of: Mapping[str, str], writer_of: Mapping[str, str]) -> None:
    """Store the grouping that users see."""
    _set_column(connection, "hand", hand_of)
    sizes = Counter(hand_of.values())
    changed, touched = [], set()
    for name, size, writer in connection.execute(select(hands.c.name, hands.c.size, hands.c.writer)).all():
        now = writer_of.get(name) if sizes[name] else None
        if (size, writer) != (sizes[name], now):
            changed.append({"n": name, "s": sizes[name], "w": now})
            touched |= {writer, now}
    statement = update(hands).where(hands.c.name == bindparam("n")).values(size=bindparam("s"), writer=bindparam("w"))
    for chunk in chunks(changed):
        connection.execute(statement, chunk)
    writers.refresh(connection, filter(None, touched))


def of_pages(connection: Connection, keys: Iterable[str]) -> dict[str, tuple[str, str | None]]:
    """Return the hand of each of these pages that has one, and that hand's writer."""
    found = select(pages.c.key, hands.c.name, hands.c.writer).join(hands, hands.c.name == pages.c.hand)
    return {
        key: (hand, writer)
        for chunk in chunks(keys)
        for key, hand, writer in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def listed(connection: Connection, limit: int | None = None, offset: int = 0, search: str = "") -> list[Hand]:
    """List the hands that have pages, largest first; or those with a number, or some text in their writer's name."""
    found = select(hands).where(*_found_by(search)).order_by(hands.c.size.desc(), hands.c.number)
    rows = connection.execute(found.limit(limit).offset(offset))
    return list(map(_hand, rows))


def ever_existed(connection: Connection, name: str) -> bool:
    return connection.scalar(select(hands.c.name).where(hands.c.name == name)) is not None


def count(connection: Connection, search: str = "") -> int:
    return connection.scalar(select(func.count()).select_from(hands).where(*_found_by(search))) or 0


def existing(connection: Connection, names: Iterable[str]) -> set[str]:
    """Find those of these hands that still have pages."""
    found = select(hands.c.name).where(hands.c.size > 0)
    return {name for chunk in chunks(names) for name in connection.scalars(found.where(hands.c.name.in_(chunk)))}


def _found_by(search: str) -> Iterator[ColumnElement[bool]]:
    yield hands.c.size > 0
    if search:
        number = search.casefold().removeprefix("hand").strip().lstrip("0")
        yield (hands.c.name == f"Hand {number}") | hands.c.writer.in_(writers.holding(search))


def get(connection: Connection, name: str) -> Hand:
    row = connection.execute(select(hands).where(hands.c.name == name, hands.c.size > 0)).first()
    if row is None:
        raise NotFound(f"There is no hand called {name}. It may have been merged. `whosehand hands` lists them.")
    return _hand(row)


def _hand(row: Row[*tuple[Any, ...]]) -> Hand:
    return Hand(
        hand=row.name, writer=row.writer, pages=row.size, revision=revision_of(row.writer) if row.writer else ""
    )


def _column(connection: Connection, name: str) -> dict[str, str]:
    return dict(connection.execute(select(pages.c.key, pages.c[name]).where(pages.c[name].is_not(None))).all())


def _set_column(connection: Connection, name: str, wanted: Mapping[str, str]) -> None:
    stored = _column(connection, name)
    changed = [
        {"k": key, "v": wanted.get(key)} for key in sorted({*stored, *wanted}) if stored.get(key) != wanted.get(key)
    ]
    for chunk in chunks(changed):
        connection.execute(update(pages).where(pages.c.key == bindparam("k")).values({name: bindparam("v")}), chunk)
