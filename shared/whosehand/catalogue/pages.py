"""The archive's distinct pages."""

import hashlib
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, select

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.schema import members, pages
from whosehand.errors import NotFound, UsageError
from whosehand.records.entries import Entry


def key_of(entry: Entry) -> str:
    """Compute a page's key. It depends on its bytes and its place in them, and on nothing that the user calls it."""
    content = entry.model_dump_json(include={"checksum", "page", "region", "word"}, exclude_defaults=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def add(connection: Connection, entries: Mapping[str, Entry], *, rename: bool) -> None:
    """Catalogue pages by key. Those already there keep their names, unless `rename`."""
    values = [
        {"key": key, "checksum": entry.checksum, **described(entry)}
        for key, entry in sorted(entries.items())  # one order, so that two transactions cannot deadlock
    ]
    upsert(connection, pages, values, *(("entry", "sorts_as") if rename else ()))


def described(entry: Entry) -> dict[str, str]:
    """Return the columns that change with a page's name."""
    return {"entry": entry.model_dump_json(exclude_defaults=True), "sorts_as": sorts_as(entry.names["id"])}


def get(connection: Connection, key: str) -> Entry:
    found = entries(connection, [key])
    if not found:
        raise NotFound(f"The archive has no page with the key {key}.")
    return found[key]


def exists(connection: Connection, key: str) -> bool:
    return connection.scalar(select(pages.c.key).where(pages.c.key == key)) is not None


def entries(connection: Connection, keys: Iterable[str]) -> dict[str, Entry]:
    """Return the entries of those keys that exist."""
    return {key: entry for chunk in chunks(keys) for key, entry in _select(connection, pages.c.key.in_(chunk)).items()}


def unlabelled(connection: Connection) -> dict[str, Entry]:
    """Return the pages that are not references."""
    return _select(connection, pages.c.writer.is_(None))


def keys(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(pages.c.key)))


def resolve(connection: Connection, name: str) -> str:
    """Return the key of the one page that has this key, or was sent under this id or source."""
    if exists(connection, name):
        return name
    for column in (members.c.name, members.c.source):
        named = select(members.c.page_key).where(column == name, members.c.page_key.is_not(None)).distinct()
        found = sorted(connection.scalars(named))
        if len(found) == 1:
            return found[0]
        if found:
            raise UsageError(f"{name} names {len(found)} pages. Give one by its key: {', '.join(found[:10])}.")
    raise NotFound(f"The archive has no page called {name}. Give its id as `identify` or `export` shows it.")


def _select(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Entry]:
    rows = connection.execute(select(pages.c.key, pages.c.entry).where(condition))
    return {key: Entry.model_validate_json(entry) for key, entry in rows}
