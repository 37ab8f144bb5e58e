"""Which pages are whose now."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, true, update

from whosehand.catalogue import clock, standing, writers
from whosehand.catalogue.database import chunks, lock
from whosehand.catalogue.pages import described
from whosehand.catalogue.schema import IS_UNREAD, jobs, pages, signatures, slots
from whosehand.records.entries import Entry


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


def stamps(connection: Connection) -> dict[int, tuple[int, int]]:
    """Count the references in each part of the largest kind, and sum their stamps, which any change to one changes."""
    found = select(pages.c.label_part, func.count(), func.sum(pages.c.stamp)).where(pages.c.label_part.is_not(None))
    return {part: (count, int(total)) for part, count, total in connection.execute(found.group_by(pages.c.label_part))}


def signed(connection: Connection, version: str, part: int | None = None) -> list[tuple[str, str, str, int]]:
    """Return the key, writer, document and page of each reference, or each in a part, that has a signature."""
    which = pages.c.label_part.is_not(None) if part is None else pages.c.label_part == part
    rows = connection.execute(select(*pages.c["key", "writer", "entry"]).where(which, _has_slot(version)))
    parsed = ((key, writer, json.loads(entry)) for key, writer, entry in rows)
    return [(key, writer, entry.get("document") or key, entry.get("page") or 1) for key, writer, entry in parsed]


def any_signed(connection: Connection, version: str) -> bool:
    return (
        connection.scalar(select(pages.c.key).where(pages.c.writer.is_not(None), _has_slot(version)).limit(1))
        is not None
    )


def unread(connection: Connection, version: str) -> list[str]:
    """Return the references on which a version was tried in vain."""
    is_reference = select(pages.c.key).where(pages.c.key == signatures.c.page_key, pages.c.writer.is_not(None)).exists()
    found = select(signatures.c.page_key).where(signatures.c.version == version, IS_UNREAD)
    return sorted(connection.scalars(found.where(is_reference)))


def _has_slot(version: str) -> ColumnElement[bool]:
    return select(slots.c.slot).where(slots.c.page_key == pages.c.key, slots.c.version == version).exists()
