"""Takes erased pages out of the places that name them in passing, where no foreign key reaches."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select, update

from whosehand.catalogue import reference_sets
from whosehand.catalogue.schema import decisions, jobs, results
from whosehand.records.entries import Entry


def left_out_sources(connection: Connection) -> set[str]:
    """Return the files that any job passed over."""
    lists = connection.scalars(select(jobs.c.left_out).where(jobs.c.left_out != "[]"))
    return {file["source"] for listed in lists for file in json.loads(listed)}


def drop_failed_rows(connection: Connection, job_id: str, unread: Sequence[Entry]) -> None:
    """Delete a job's rows about scans that could not be opened, and so have no key."""
    if not unread:
        return
    names = {tuple(entry.names.values()) for entry in unread}
    sources = tuple(f"{entry.source}: " for entry in unread)
    mine = results.c.job_id == job_id
    failed = select(*results.c["position", "page_key", "record"]).where(mine, results.c.verdict == "failed")
    for position, key, record in connection.execute(failed).all():
        row = json.loads(record)
        is_its_own = key is None and (row.get("id"), row.get("source"), row.get("page")) in names
        if is_its_own or row.get("statement", "").startswith(sources):
            connection.execute(delete(results).where(mine, results.c.position == position))


def mend_runs(connection: Connection, job_id: str) -> None:
    """Mark again where the hand of a volume changes, since the first page of a run may be gone."""
    if connection.scalar(select(jobs.c.kind).where(jobs.c.id == job_id)) != "changes":
        return
    mine, before = results.c.job_id == job_id, None
    found = select(results.c.position, results.c.record).where(mine).order_by(results.c.position)
    for position, record in connection.execute(found).all():
        row = json.loads(record)
        if hand := row.get("hand"):
            change, before = before not in (None, hand), hand
            if change != row.get("change", False):
                mended = {"record": json.dumps(row | {"change": change}), "verdict": "change" if change else None}
                connection.execute(update(results).where(mine, results.c.position == position).values(mended))


def unlist(connection: Connection, keys: Collection[str], names: Collection[str]) -> None:
    """Take pages, given by their keys and by their ids and sources, out of every list."""
    _unlist_from_jobs(connection, keys, names)
    _unlist_from_decisions(connection, keys)
    reference_sets.erase(connection, keys)


def _unlist_from_jobs(connection: Connection, keys: Collection[str], names: Collection[str]) -> None:
    def stays(file: dict[str, Any]) -> bool:
        return file["key"] not in keys if file.get("key") else file["source"] not in names

    lists = jobs.c.unused, jobs.c.left_out
    for column in lists:
        for job_id, stored in connection.execute(select(jobs.c.id, column).where(column != "[]")).all():
            listed = json.loads(stored)
            if (left := list(filter(stays, listed))) != listed:
                connection.execute(update(jobs).where(jobs.c.id == job_id).values({column: json.dumps(left)}))
    for job_id, error in connection.execute(select(jobs.c.id, jobs.c.error).where(jobs.c.state == "failed")).all():
        cause, _, example = error.partition(" For instance ")
        if example.startswith(tuple(f"{name}: " for name in names)):
            connection.execute(update(jobs).where(jobs.c.id == job_id).values(error=cause))
            rows = select(results.c.position, results.c.record).where(results.c.job_id == job_id)
            for position, record in connection.execute(rows).all():
                if (row := json.loads(record)).get("reason") == error:
                    this = update(results).where(results.c.job_id == job_id, results.c.position == position)
                    connection.execute(this.values(record=json.dumps(row | {"reason": cause})))


def _unlist_from_decisions(connection: Connection, keys: Collection[str]) -> None:
    on_hands = select(*decisions.c["id", "choice", "held"]).where(decisions.c.subject == "hands")
    for decision_id, stored, kept in connection.execute(on_hands).all():
        choice, held = json.loads(stored), json.loads(kept)
        moved = [key for key in choice.get("pages", ()) if key not in keys]
        left = {key: hand for key, hand in held.items() if key not in keys}
        if (len(moved), len(left)) != (len(choice.get("pages", ())), len(held)):
            changes = {"choice": json.dumps(choice | {"pages": moved}), "held": json.dumps(left)}
            connection.execute(update(decisions).where(decisions.c.id == decision_id).values(changes))
