"""Which pages are whose, now and at the time of each answer."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, true, update

from whosehand.catalogue import clock, standing, writers
from whosehand.catalogue.database import chunks, lock, upsert
from whosehand.catalogue.pages import described
from whosehand.catalogue.schema import jobs, pages, reference_sets
from whosehand.errors import NotFound
from whosehand.records.entries import Entry


class Label(NamedTuple):
    """A reference, with its writer's id. A page that names no document is its own."""

    writer: str
    document: str
    key: str


def enrol(connection: Connection, job_id: str, entries: Mapping[str, Entry]) -> None:
    """Make pages references of the writers that their entries name, as of the moment when the job was asked for.

    So a job that ends late, or is tried again, outranks no label or decision that came after it. Enrolling a page
    again for the same writer leaves in force what a person has since decided about it.
    """
    lock(connection, "labels")
    names, now = writers.names(connection), clock.read(connection)
    asked_at, after = connection.execute(
        select(jobs.c.asked_at, jobs.c.after_decision).where(jobs.c.id == job_id)
    ).one()
    page = update(pages).where(pages.c.key == bindparam("page"))
    for chunk in chunks(sorted(entries)):
        stored = select(*pages.c["key", "enrolled_as", "label_asked_at"]).where(pages.c.key.in_(chunk))
        latest = {key: label for key, label, asked in connection.execute(stored) if (asked or 0) <= asked_at}
        given = {key: entries[key].writer or "" for key in latest}
        relabelled = [
            {"page": key, "enrolled_as": names.id(given[key]), "enrolled_at": now, "enrolled_after": after}
            for key, label in latest.items()
            if label is None or not names.has_borne(label, given[key])
        ]
        if latest:
            connection.execute(page, [{"page": k, "label_asked_at": asked_at, **described(entries[k])} for k in latest])
        if relabelled:
            connection.execute(page, relabelled)
    standing.settle(connection, entries)


def current(connection: Connection, writer: str | None = None) -> dict[str, Entry]:
    """Return the references by key, each entry with the writer it has now."""
    whose = pages.c.writer.is_not(None) if writer is None else pages.c.writer == writer
    rows = connection.execute(select(pages.c.key, pages.c.entry, pages.c.writer).where(whose))
    return {key: Entry.model_validate_json(entry).model_copy(update={"writer": name}) for key, entry, name in rows}


def keys(connection: Connection) -> list[str]:
    return list(connection.scalars(select(pages.c.key).where(pages.c.writer.is_not(None))))


def writers_of(connection: Connection, keys: Iterable[str]) -> dict[str, str]:
    """Return the writers of those pages that are references."""
    found = select(pages.c.key, pages.c.writer).where(pages.c.writer.is_not(None))
    return {
        key: name for chunk in chunks(keys) for key, name in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def relabelled(connection: Connection) -> dict[str, str | None]:
    """Return the present label, if any, of each page that was once a reference under another."""
    return dict(connection.execute(select(pages.c.key, pages.c.writer).where(pages.c.relabelled == true())).all())


def exist(connection: Connection) -> bool:
    return connection.scalar(select(pages.c.key).where(pages.c.writer.is_not(None)).limit(1)) is not None


def digest(labels: Sequence[Label]) -> str:
    """Compute the digest that names a state of the references."""
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:16]


def save_set(connection: Connection, labels: Sequence[Label]) -> None:
    """Remember a state of the references, so that an answer can be explained after they have changed."""
    name, text = digest(labels), json.dumps(labels)
    upsert(connection, reference_sets, [{"digest": name, "labels": text}])
    was_cut = (reference_sets.c.digest == name) & (func.length(reference_sets.c.labels) != len(text))
    connection.execute(update(reference_sets).where(was_cut).values(labels=text))  # by erasing a page that is back


def load_set(connection: Connection, name: str) -> list[Label]:
    labels = connection.scalar(select(reference_sets.c.labels).where(reference_sets.c.digest == name))
    if labels is None:
        raise NotFound(f"The archive has no state of the references called {name}.")
    return [Label(*label) for label in json.loads(labels)]
