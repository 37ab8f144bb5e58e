"""The archive's distinct pages."""

import hashlib
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from whosehand.catalogue import documents
from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.schema import members, pages
from whosehand.errors import NotFound, UsageError
from whosehand.records.entries import Entry


def key_of(entry: Entry) -> str:
    """Compute a page's key. It depends on its bytes and its place in them, and on nothing that the user calls it."""
    content = entry.model_dump_json(include={"checksum", "page", "region", "word"}, exclude_defaults=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def add(connection: Connection, new: Mapping[str, Entry], *, rename: bool) -> None:
    """Catalogue pages by key. Unless `rename`, those already there keep their names, but may gain a document."""
    values = [
        {"key": key, "checksum": entry.checksum, **described(entry)}
        for key, entry in sorted(new.items())  # one order, so that two transactions cannot deadlock
    ]
    upsert(connection, pages, values, *(("entry", "sorts_as", "document_key", "stamp") if rename else ()))
    if not rename:
        stored = entries(connection, (key for key, entry in new.items() if entry.document))
        lacking = {key: entry for key, entry in stored.items() if not entry.document}
        _describe(connection, {k: e.model_copy(update={"document": new[k].document}) for k, e in lacking.items()})


def described(entry: Entry) -> dict[str, str]:
    """Return the columns that change with a page's name. Pages that share an id are ordered by their numbers."""
    name, number = entry.names["id"], entry.names["page"]
    return {
        "entry": entry.model_dump_json(exclude_defaults=True),
        "sorts_as": sorts_as(name if number == 1 else f"{name} {number}"),
        "document_key": documents.key_of(entry),
    }


def rebuild(connection: Connection) -> None:
    """Describe every page again by this release's rules, after a migration."""
    for chunk in chunks(keys(connection)):
        _describe(connection, entries(connection, chunk))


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


def keys(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(pages.c.key)))


def count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(pages)) or 0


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


def _describe(connection: Connection, changed: Mapping[str, Entry]) -> None:
    if values := [{"page": key, **described(entry)} for key, entry in sorted(changed.items())]:
        connection.execute(update(pages).where(pages.c.key == bindparam("page")), values)


def _select(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Entry]:
    rows = connection.execute(select(pages.c.key, pages.c.entry).where(condition))
    return {key: Entry.model_validate_json(entry) for key, entry in rows}
