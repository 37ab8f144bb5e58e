"""Erasing pages, and every row that speaks of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, delete, or_, select, update

from whosehand.catalogue import jobs as job_table
from whosehand.catalogue import layouts, mentions, reference_sets, slots, standing, writers
from whosehand.catalogue import pages as page_table
from whosehand.catalogue import results as result_table
from whosehand.catalogue import scans as scan_table
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import jobs, members, pages, results, scans
from whosehand.errors import NotFound, NotYet, UsageError
from whosehand.records.entries import Entry

_MemberRow = Row[*tuple[Any, ...]]
_DETACHED = "A page of this scan was removed from the archive. Send the scan again to have the others read."


@dataclass(frozen=True)
class Erased:
    """What was erased from the catalogue, and must now be erased from the store too."""

    entries: list[tuple[str | None, Entry]]
    """Each page under each of its names, with its key if it was ever opened."""
    keys: set[str]
    checksums: set[str]


def erase(connection: Connection, names: Collection[str]) -> Erased:
    """Erase the pages that have these ids, sources or keys or lie in scans with these checksums, under all their names.

    The regions cut from a page go with it. A scan goes with the last of its pages.

    Raises:
        NotFound: The archive knows nothing by one of the names.
        UsageError: A name was given to pages of different scans.
        NotYet: A running job asks about one of the pages, or compares with it.
    """
    named = _named(connection, names)
    keys = _with_regions(connection, {row.page_key for row in named if row.page_key})
    unopened, partly = _unopened(connection, keys)
    doomed = [*named, *_members(connection, members.c.page_key, keys), *unopened]
    forgotten = _names_only_of(connection, doomed, names)
    never_sent = [
        row
        for column in (members.c.name, members.c.source)
        for row in _members(connection, column, forgotten, members.c.checksum.is_(None))
    ]
    rows = {(row.job_id, row.position, row.number): row for row in (*doomed, *never_sent)}
    touched = sorted({row.job_id for row in (*rows.values(), *partly)})
    _insist_on_rest(connection, touched, keys)

    entries = [(row.page_key, Entry.model_validate_json(row.entry)) for row in rows.values()]
    answers = {(row.job_id, row.question) for row in rows.values() if row.question is not None}
    _delete(connection, results, answers)
    _delete(connection, members, rows)
    _delete_pages(connection, keys)
    _fall_back(connection, answers)
    for row in partly:
        _detach(connection, row)
    unread = defaultdict(list)
    for row in rows.values():
        if row.page_key is None:
            unread[row.job_id].append(Entry.model_validate_json(row.entry))
    for job_id in touched:
        mentions.drop_failed_rows(connection, job_id, unread[job_id])
        mentions.mend_runs(connection, job_id)
        job_table.recount(connection, job_id)
    mentions.unlist(connection, keys, forgotten)
    checksums = {*names, *(row.checksum for row in (*rows.values(), *partly) if row.checksum)}
    files = layouts.files_of(connection, checksums)
    layouts.drop_of_erased(connection, (entry for _, entry in entries))
    dropped = scan_table.drop_unused(connection, checksums)
    return Erased(entries, keys, dropped | scan_table.drop_unused(connection, files))


def _named(connection: Connection, names: Collection[str]) -> list[_MemberRow]:
    columns = members.c.name, members.c.source, members.c.page_key, members.c.checksum
    found: list[_MemberRow] = []
    for chunk in chunks(names):
        found += connection.execute(select(members).where(or_(*(column.in_(chunk) for column in columns))))
    called: defaultdict[str, list[_MemberRow]] = defaultdict(list)
    for row in found:
        for name in {row.name, row.source, row.page_key, row.checksum}:
            called[name].append(row)
    for name in sorted(names):
        if len({row.checksum for row in called[name]} - {None}) > 1:
            opened = {row.checksum for row in called[name] if row.page_key}
            which = {row.page_key or row.checksum for row in called[name] if row.page_key or row.checksum not in opened}
            raise UsageError(
                f"{name} names {len(which - {None})} pages in different scans, so nothing was removed. "
                f"Give each by its key or checksum: {', '.join(sorted(which - {None})[:10])}."
            )
    unknown = scan_table.missing(connection, (name for name in names if not called[name]))
    if unknown := unknown and unknown - mentions.left_out_sources(connection):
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


def _unopened(connection: Connection, keys: set[str]) -> tuple[list[_MemberRow], list[_MemberRow]]:
    """Find the scans that jobs never opened, and that would have given only these pages, or these among others."""
    erased = page_table.entries(connection, keys).values()
    whole = {(entry.checksum, entry.page) for entry in erased if entry.region is None}
    wholly: list[_MemberRow] = []
    partly: list[_MemberRow] = []
    checksums = {entry.checksum or "" for entry in erased}
    for row in _members(connection, members.c.checksum, checksums, members.c.page_key.is_(None)):
        entry = Entry.model_validate_json(row.entry)
        count = connection.scalar(select(scans.c.page_count).where(scans.c.checksum == row.checksum)) or 1
        goes = [
            (row.checksum, number) in whole or page_table.key_of(entry.model_copy(update={"page": number})) in keys
            for number in ([entry.page] if entry.page else range(1, count + 1))
        ]
        if any(goes):
            (wholly if all(goes) else partly).append(row)
    return wholly, partly


def _names_only_of(connection: Connection, doomed: list[_MemberRow], typed: Collection[str]) -> set[str]:
    """Return the ids and sources of these pages, without those that also name a scan that stays."""
    going = {(row.job_id, row.position, row.number) for row in doomed}
    names = {*typed, *(name for row in doomed for name in (row.name, row.source))}
    for column in (members.c.name, members.c.source):
        for row in _members(connection, column, list(names), members.c.checksum.is_not(None)):
            if (row.job_id, row.position, row.number) not in going:
                names -= {row.name, row.source}
    return names


def _insist_on_rest(connection: Connection, touched: list[str], keys: set[str]) -> None:
    """Raise `NotYet` if a running job works on these pages or compares with them.

    A running job is not locked: its tasks lock it first and the labels second, the other way round.
    """
    running = dict(connection.execute(select(jobs.c.id, jobs.c.reference_set).where(jobs.c.state == "running")).all())
    for job_id in touched:
        if job_id in running or job_table.get(connection, job_id, lock=True, lists=False).state == "running":
            raise NotYet(f"Job {job_id} is still at work on these pages. Wait for it, or cancel it.")
    for job_id, digest in running.items():
        if digest and any(reference_sets.labels_in(connection, [digest], keys)):
            raise NotYet(f"Job {job_id} is still comparing with these pages. Wait for it, or cancel it.")


def _delete_pages(connection: Connection, keys: set[str]) -> None:
    deleting = delete(pages).returning(pages.c.named_as)
    named = {name for chunk in chunks(keys) for name in connection.scalars(deleting.where(pages.c.key.in_(chunk)))}
    slots.note_erasure(connection)
    writers.refresh(connection, filter(None, named))
    writers.refresh_volume_names(connection)


def _fall_back(connection: Connection, answers: set[tuple[str, int]]) -> None:
    """Give pages whose latest answer was erased the one before it.

    An erased row may have answered for the other pages of a document too.
    """
    sharing = select(members.c.page_key).where(members.c.page_key.is_not(None))
    keys = {
        key
        for job_id, position in answers
        for key in connection.scalars(sharing.where(members.c.job_id == job_id, members.c.question == position))
    }
    result_table.fall_back(connection, keys)
    standing.settle(connection, keys)


def _detach(connection: Connection, row: _MemberRow) -> None:
    """Keep a job from holding on to a scan, and a retry from bringing its erased page back."""
    entry = Entry.model_validate_json(row.entry).model_copy(update={"checksum": None, "failure": _DETACHED})
    this = members.c.job_id == row.job_id, members.c.position == row.position, members.c.number == row.number
    connection.execute(
        update(members).where(*this).values(checksum=None, entry=entry.model_dump_json(exclude_defaults=True))
    )


def _members(
    connection: Connection, column: ColumnElement[str], values: Iterable[str], *conditions: ColumnElement[bool]
) -> list[_MemberRow]:
    found = select(members).where(*conditions)
    return [row for chunk in chunks(values) for row in connection.execute(found.where(column.in_(chunk)))]


def _delete(connection: Connection, table: Table, primary_keys: Iterable[tuple[object, ...]]) -> None:
    """Delete rows by primary key, one at a time. To match a list of tuples, SQLite would read the whole table."""
    names = table.primary_key.columns.keys()
    statement = delete(table).where(*(table.c[name] == bindparam(name) for name in names))
    for chunk in chunks(primary_keys):
        connection.execute(statement, [dict(zip(names, key, strict=True)) for key in chunk])
