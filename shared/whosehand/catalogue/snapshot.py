"""Copies every row of one catalogue to another, whichever database each is in."""

from collections.abc import Mapping

from sqlalchemy import Connection, Table, delete, func, insert, select, update

from whosehand.catalogue.database import upsert
from whosehand.catalogue.schema import decisions, discards, jobs, metadata, scans, tasks, tokens

_ROWS = 200  # at a time: a row may hold a signature


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(select(table).exists())) for table in (jobs, scans))


def is_earlier_copy(copy: Connection, original: Connection) -> bool:
    """Tell whether one catalogue is an earlier copy of another.

    Jobs are never deleted, so the original still has the last job that any copy of it has.
    """
    last = copy.scalar(select(jobs.c.id).order_by(jobs.c.created.desc()).limit(1))
    return last is None or original.scalar(select(jobs.c.id).where(jobs.c.id == last)) is not None


def replace(target: Connection, source: Connection, stamps: Mapping[str, str]) -> None:
    """Give the target the source's rows in place of its own. It keeps its own tokens as well.

    Discards and stamps speak of a store, so the target keeps its own discards, and takes `stamps` for its scans.
    """
    tables = [table for table in metadata.sorted_tables if table is not discards]
    for table in reversed(tables):
        if table is not tokens:
            target.execute(delete(table))
    for table in tables:
        for rows in source.execute(select(table).execution_options(yield_per=_ROWS)).mappings().partitions():
            if table is tokens:
                upsert(target, tokens, [dict(row) for row in rows], "revoked")
            elif table is scans:
                target.execute(insert(scans), [{**row, "stamp": stamps.get(row["checksum"])} for row in rows])
            else:
                target.execute(insert(table), [dict(row) for row in rows])
    target.execute(update(tasks).values(sent_at=None))
    for table in (tasks, decisions):
        _count_on(target, table)


def _count_on(connection: Connection, table: Table) -> None:
    """Make new ids follow on from those that were copied.

    SQLite notices ids that are inserted; PostgreSQL must be told.
    """
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, "id")
        connection.execute(select(func.setval(sequence, func.max(table.c.id))))
