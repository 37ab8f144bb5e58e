"""Lists the files that this archive made and no longer needs, until they are gone from the store.

A store may hold other people's files, or scans that a lost catalogue knew. So only a scan listed here is erased.
"""

import uuid
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select, update

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import counters, discards

_LOG = "log/"  # starts a note that SQLite's log may hold erased rows; any other name is a key or a prefix
_ERASURES = "erasures"
_ERASURES_SO_FAR = select(counters.c.value).where(counters.c.name == _ERASURES)
_HELD = select(discards.c.name).where(discards.c.name == bindparam("name"))
_TAKE = delete(discards).where(discards.c.name.in_(bindparam("names"))).returning(discards.c.name)


def add(connection: Connection, names: Iterable[str]) -> None:
    for chunk in chunks(sorted(names)):
        upsert(connection, discards, [{"name": name} for name in chunk])


def listed(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(discards.c.name)))


def holds(connection: Connection, name: str) -> bool:
    return connection.scalar(_HELD, {"name": name}) is not None


def take(connection: Connection, names: Iterable[str]) -> list[str]:
    """Strike names off and return those that were listed. Whoever else wants one waits for this transaction."""
    return [name for chunk in chunks(names) for name in connection.scalars(_TAKE, {"names": chunk})]


def count_erasure(connection: Connection) -> None:
    """Note that this transaction erases scans from the store."""
    upsert(connection, counters, [{"name": _ERASURES, "value": 0}])
    connection.execute(update(counters).where(counters.c.name == _ERASURES).values(value=counters.c.value + 1))


def erasures(connection: Connection) -> int:
    return connection.scalar(_ERASURES_SO_FAR) or 0


def add_log(connection: Connection) -> None:
    """Note that this transaction erases rows, of which the write-ahead log keeps copies."""
    add(connection, [_LOG + uuid.uuid4().hex])


def of_log(connection: Connection) -> list[str]:
    return list(connection.scalars(select(discards.c.name).where(discards.c.name.startswith(_LOG))))


def is_log(name: str) -> bool:
    return name.startswith(_LOG)
