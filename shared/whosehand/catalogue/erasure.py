"""Erasing pages, and every row that speaks of them."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Table, bindparam, delete, exists, or_, select, update

from whosehand.catalogue import jobs as job_table
from whosehand.catalogue import pages as page_table
from whosehand.catalogue import references
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import jobs, members, pages, reference_sets, results, scans
from whosehand.errors import NotFound, NotYet
from whosehand.records.entries import Entry


@dataclass(frozen=True)
class Erased:
    """What the catalogue has let go, and the store must now let go too."""

    entries: list[Entry]
    keys: set[str]
    checksums: set[str]


def erase(connection: Connection, names: Collection[str]) -> Erased:
    """Erase the pages that have these ids, sources or keys or lie in scans with these checksums, under all their names.

    The regions cut from a page go with it. A scan goes with the last of its pages.
    """
    named = _named(connection, names)
    keys = _with_regions(connection, {row.page_key for row in named if row.page_key})
    doomed = {(row.job_id, row.position, row.number): row for row in named}
    for chunk in chunks(keys):
        found = connection.execute(select(members).where(members.c.page_key.in_(chunk)))
        doomed.update({(row.job_id, row.position, row.number): row for row in found})
    touched = sorted({row.job_id for row in doomed.values()})
    for job_id in touched:
        if job_table.get(connection, job_id, lock=True).state == "running":
            raise NotYet(f"Job {job_id} is still at work on these pages. Wait for it, or cancel it.")

    _delete(connection, results, {(row.job_id, row.question) for row in doomed.values() if row.question is not None})
    _delete(connection, members, doomed)
    for chunk in chunks(keys):
        connection.execute(delete(pages).where(pages.c.key.in_(chunk)))
    for job_id in touched:
        job_table.recount(connection, job_id)
    entries = [Entry.model_validate_json(row.entry) for row in doomed.values()]
    _unlist(connection, keys, {entry.source for entry in entries})
    checksums = drop_unused_scans(connection, {*names, *(entry.checksum for entry in entries if entry.checksum)})
    return Erased(entries, keys, checksums)


def _delete(connection: Connection, table: Table, primary_keys: Iterable[tuple[object, ...]]) -> None:
    """Row by row: to match a list of tuples, SQLite would read the whole table."""
    names = table.primary_key.columns.keys()
    statement = delete(table).where(*(table.c[name] == bindparam(name) for name in names))
    for chunk in chunks(primary_keys):
        connection.execute(statement, [dict(zip(names, key, strict=True)) for key in chunk])


def _named(connection: Connection, names: Collection[str]) -> list[Row[*tuple[Any, ...]]]:
    columns = members.c.name, members.c.source, members.c.page_key, members.c.checksum
    found: list[Row[*tuple[Any, ...]]] = []
    unknown = set(names)
    for chunk in chunks(names):
        found += connection.execute(select(members).where(or_(*(column.in_(chunk) for column in columns))))
        unknown.difference_update(connection.scalars(select(scans.c.checksum).where(scans.c.checksum.in_(chunk))))
    unknown -= {name for row in found for name in (row.name, row.source, row.page_key, row.checksum)}
    if unknown:
        raise NotFound(f"The archive has no page called {min(unknown)}, so nothing was removed.")
    return found


def _with_regions(connection: Connection, keys: set[str]) -> set[str]:
    whole = {(e.checksum, e.page) for e in page_table.entries(connection, keys).values() if e.region is None}
    for chunk in chunks({checksum for checksum, _ in whole}):
        for key, stored in connection.execute(select(pages.c.key, pages.c.entry).where(pages.c.checksum.in_(chunk))):
            entry = Entry.model_validate_json(stored)
            if (entry.checksum, entry.page) in whole:
                keys.add(key)
    return keys


def _unlist(connection: Connection, keys: set[str], sources: set[str]) -> None:
    """Take the pages out of the lists that jobs keep of unused pages, and of past states of the references."""
    for job_id, unused in connection.execute(select(jobs.c.id, jobs.c.unused).where(jobs.c.unused != "[]")).all():
        listed = json.loads(unused)
        left = [page for page in listed if (page["key"] not in keys if page["key"] else page["source"] not in sources)]
        if left != listed:
            connection.execute(update(jobs).where(jobs.c.id == job_id).values(unused=json.dumps(left)))
    for digest in connection.scalars(select(reference_sets.c.digest)).all():
        labels = references.load_set(connection, digest)
        if len(remaining := [label for label in labels if label.key not in keys]) < len(labels):
            state = update(reference_sets).where(reference_sets.c.digest == digest)
            connection.execute(state.values(labels=json.dumps(remaining)))


def drop_unused_scans(connection: Connection, checksums: set[str]) -> set[str]:
    """Forget those of the scans that no job and no page names, and return them."""
    unused = (
        ~exists().where(members.c.checksum == scans.c.checksum),
        ~exists().where(pages.c.checksum == scans.c.checksum),
    )
    dropping = delete(scans).where(*unused).returning(scans.c.checksum)
    return {
        gone for chunk in chunks(checksums) for gone in connection.scalars(dropping.where(scans.c.checksum.in_(chunk)))
    }
