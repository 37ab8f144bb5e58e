"""Which pages are whose, now and at the time of each answer."""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from whosehand.catalogue.database import chunks, lock, upsert
from whosehand.catalogue.pages import described
from whosehand.catalogue.schema import pages, reference_sets
from whosehand.errors import NotFound
from whosehand.records.entries import Entry
from whosehand.records.inventory import Writer


class Label(NamedTuple):
    """A reference. A page that names no document is its own."""

    writer: str
    document: str
    key: str


def enrol(connection: Connection, entries: Mapping[str, Entry]) -> None:
    """Make pages references of the writers that their entries name.

    Enrolling a page again for the same writer leaves in force what a person has since decided about it.
    """
    lock(connection, "labels")
    page = update(pages).where(pages.c.key == bindparam("k"))
    relabel = page.where(pages.c.enrolled_as.is_distinct_from(bindparam("w"))).values(
        writer=bindparam("w"), enrolled_as=bindparam("w"), enrolled_at=time.time()
    )
    for chunk in chunks(sorted(entries.items())):
        connection.execute(relabel, [{"k": key, "w": entry.writer} for key, entry in chunk])
        connection.execute(page, [{"k": key, **described(entry)} for key, entry in chunk])


def current(connection: Connection, writer: str | None = None) -> dict[str, Entry]:
    """The references by key, each entry with the writer it has now."""
    whose = pages.c.writer.is_not(None) if writer is None else pages.c.writer == writer
    rows = connection.execute(select(pages.c.key, pages.c.entry, pages.c.writer).where(whose))
    return {key: Entry.model_validate_json(entry).model_copy(update={"writer": name}) for key, entry, name in rows}


def keys(connection: Connection) -> list[str]:
    return list(connection.scalars(select(pages.c.key).where(pages.c.writer.is_not(None))))


def writers_of(connection: Connection, keys: Iterable[str]) -> dict[str, str]:
    """The writers of those pages that are references."""
    found = select(pages.c.key, pages.c.writer).where(pages.c.writer.is_not(None))
    return {
        key: name for chunk in chunks(keys) for key, name in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def writers(connection: Connection) -> list[Writer]:
    counted = select(pages.c.writer, func.count()).where(pages.c.writer.is_not(None)).group_by(pages.c.writer)
    return [Writer(writer=name, references=count) for name, count in sorted(connection.execute(counted))]


def exist(connection: Connection) -> bool:
    return connection.scalar(select(pages.c.key).where(pages.c.writer.is_not(None)).limit(1)) is not None


def digest(labels: Sequence[Label]) -> str:
    """The name of a state of the references."""
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:16]


def save_set(connection: Connection, labels: Sequence[Label]) -> None:
    """Remember a state of the references, so that an answer can be explained after they have changed."""
    upsert(connection, reference_sets, [{"digest": digest(labels), "labels": json.dumps(labels)}])


def load_set(connection: Connection, name: str) -> list[Label]:
    labels = connection.scalar(select(reference_sets.c.labels).where(reference_sets.c.digest == name))
    if labels is None:
        raise NotFound(f"The archive has no state of the references called {name}.")
    return [Label(*label) for label in json.loads(labels)]
