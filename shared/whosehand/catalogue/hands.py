"""Hands: the machine's grouping of pages, and the grouping that results once decisions are applied."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from sys import intern
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, insert, select, update

from whosehand.catalogue import page_choices, writers
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import hands, pages
from whosehand.errors import NotFound
from whosehand.records.inventory import Hand
from whosehand.standing.pages import revision_of

_GROUPED = select(pages.c.key, pages.c.grouped_as).where(page_choices.GROUPED)


def new_names(connection: Connection, count: int) -> list[str]:
    """Make names that no hand has ever had."""
    first = (connection.scalar(select(func.max(hands.c.number))) or 0) + 1
    new = {f"Hand {number}": number for number in range(first, first + count)}
    for chunk in chunks(new.items()):
        connection.execute(insert(hands), [{"name": name, "number": number, "size": 0} for name, number in chunk])
    return list(new)


def grouped(connection: Connection) -> dict[str, str]:
    """Return the machine's hand for each page that has one."""
    return {key: intern(hand) for key, hand in connection.execute(_GROUPED.execution_options(yield_per=10_000))}


def grouped_among(connection: Connection, names: Iterable[str], keys: Iterable[str]) -> dict[str, str]:
    """Return the machine's hand for the pages that it put in some hands, and for some other pages."""
    return {
        key: hand
        for column, values in ((pages.c.grouped_as, names), (pages.c.key, keys))
        for chunk in chunks(values, 10_000)
        for key, hand in connection.execute(_GROUPED.where(column.in_(chunk)))
    }


def grouped_shown_in(connection: Connection, names: Iterable[str]) -> dict[str, str]:
    """Return the machine's hand for the pages that users see in some hands."""
    return {
        key: hand
        for chunk in chunks(names)
        for key, hand in connection.execute(_GROUPED.where(pages.c.hand.in_(chunk)))
    }


def set_grouped(connection: Connection, changes: Iterable[tuple[str, str]]) -> None:
    """Give pages, by key, the machine's hand. They are shown in it too, until `publish` says otherwise."""
    _set(connection, changes, "grouped_as", "hand")


def publish(connection: Connection, hand_of: Mapping[str, str], writer_of: Mapping[str, str]) -> None:
    """Store the grouping that users see. The pages that are not in `hand_of` are shown in the machine's hand."""
    shown = select(*pages.c["key", "hand", "grouped_as"])
    rows = list(connection.execute(shown.where(pages.c.hand.is_distinct_from(pages.c.grouped_as))))
    rows += [row for chunk in chunks(hand_of) for row in connection.execute(shown.where(pages.c.key.in_(chunk)))]
    wanted = {key: hand_of.get(key, machine) for key, hand, machine in rows if hand != hand_of.get(key, machine)}
    _set(connection, sorted(wanted.items()), "hand")
    counted = select(pages.c.hand, func.count()).where(pages.c.hand.is_not(None)).group_by(pages.c.hand)
    sizes = Counter(dict(connection.execute(counted).all()))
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


def _set(connection: Connection, changes: Iterable[tuple[str, str]], *columns: str) -> None:
    statement = update(pages).where(pages.c.key == bindparam("k")).values(dict.fromkeys(columns, bindparam("v")))
    for chunk in chunks(changes):
        connection.execute(statement, [{"k": key, "v": hand} for key, hand in chunk])
