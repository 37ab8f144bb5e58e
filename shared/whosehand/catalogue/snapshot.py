"""Makes one catalogue a copy of another, whichever database each is in, and writes only the rows that differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Table,
    Text,
    bindparam,
    delete,
    func,
    select,
    sql,
    tuple_,
    update,
)

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import counters, decisions, discards, jobs, metadata, pruned_jobs, scans, tasks, tokens

_ROWS = 200  # at a time: a row may hold a signature
_SEQUENCES = sql.table("sqlite_sequence", sql.column("name"), sql.column("seq"))

_Rows = dict[tuple[Any, ...], dict[str, Any]]
"""Rows by their primary keys."""


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(select(table).exists())) for table in (jobs, scans))


def is_earlier_copy(copy: Connection, original: Connection) -> bool:
    """Tell whether one catalogue is an earlier copy of another.

    The original has the last job that any copy of it has, or has noted that it pruned it. It also has the
    last decision that was made there and the last that was undone, unless it has erased them.
    """
    last = copy.scalar(select(jobs.c.id).order_by(jobs.c.created.desc()).limit(1))
    if last and not any(original.scalar(select(each).where(each.c.id == last)) for each in (jobs, pruned_jobs)):
        return False
    for when in (decisions.c.date, decisions.c.undone):
        for decision_id, time in copy.execute(
            select(decisions.c.id, when).where(when.is_not(None)).order_by(when.desc()).limit(1)
        ).all():
            own = original.execute(select(when).where(decisions.c.id == decision_id)).first()
            if decision_id > _last_id(original, decisions) or (own and own[0] != time):
                return False
    return True


def replace(target: Connection, source: Connection, stamps: Mapping[str, str]) -> None:
    """Give the target the source's rows in place of its own. It keeps its own tokens as well.

    Discards and stamps speak of a store, so the target keeps its own discards, and takes `stamps` for its scans.
    """
    tables = [table for table in metadata.sorted_tables if table not in (discards, counters)]
    for table in reversed(tables):
        if table is not tokens:
            _delete_others(target, source, table)
    target.execute(update(jobs).where(jobs.c.claim.startswith("running:")).values(claim=None))  # it may have passed on
    for table in tables:
        overwrite = ["revoked"] if table is tokens else [column.name for column in table.c if not column.primary_key]
        for rows, held in _side_by_side(source, target, table, list(table.c)):
            for row in rows.values():
                if table is scans:
                    row["stamp"] = stamps.get(row["checksum"])
                elif table is tasks:
                    row["sent_at"] = None
            upsert(target, table, [row for key, row in rows.items() if row != held.get(key)], *overwrite)
    for table in (tasks, decisions):
        _count_on(target, table, _last_id(source, table))


def _delete_others(target: Connection, source: Connection, table: Table) -> None:
    """Delete the rows whose keys the source lacks, and those with outdated foreign keys, which may bar that."""
    columns = [column for column in table.c if column.primary_key or column.foreign_keys]
    gone = (
        row
        for rows, held in _side_by_side(source, target, table, columns)
        for key, row in held.items()
        if row != rows.get(key)
    )
    for chunk in chunks(gone):
        target.execute(delete(table).where(*(column == bindparam(column.name) for column in table.primary_key)), chunk)


def _side_by_side(
    source: Connection, target: Connection, table: Table, columns: Sequence[Column[Any]]
) -> Iterator[tuple[_Rows, _Rows]]:
    """Yield a few rows of the source at a time, with the target's rows in the same stretch of keys."""

    def by_key(rows: Sequence[Mapping[Any, Any]]) -> _Rows:
        return {tuple(row[column.name] for column in table.primary_key): dict(row) for row in rows}

    def held(after: tuple[Any, ...] | None, last: tuple[Any, ...] | None) -> _Rows:
        key = tuple_(*_in_order(target, table))
        within = [*([key > after] if after else []), *([key <= last] if last else [])]
        return by_key(target.execute(select(*columns).where(*within)).mappings().all()) if has_rows else {}

    has_rows, after = target.scalar(select(select(table).exists())), None
    in_order = select(*columns).order_by(*_in_order(source, table)).execution_options(yield_per=_ROWS)
    for rows in map(by_key, source.execute(in_order).mappings().partitions()):
        yield rows, held(after, last := next(reversed(rows)))
        after = last
    yield {}, held(after, None)


def _in_order(connection: Connection, table: Table) -> list[ColumnElement[Any]]:
    """Give a table's key in the form that sorts as it does in SQLite, whatever PostgreSQL's locale."""
    is_postgresql = connection.dialect.name == "postgresql"
    return [each.collate("C") if is_postgresql and isinstance(each.type, Text) else each for each in table.primary_key]


def _last_id(connection: Connection, table: Table) -> int:
    """Return the highest id that a table has ever given, though its row may be gone."""
    if connection.dialect.name == "postgresql":
        last = select(func.pg_sequence_last_value(func.pg_get_serial_sequence(table.name, "id")))
    else:
        last = select(_SEQUENCES.c.seq).where(_SEQUENCES.c.name == table.name)
    return connection.scalar(last) or 0


def _count_on(connection: Connection, table: Table, last: int) -> None:
    """Make new ids follow on from `last`. A label outranks every decision up to an id that may have been erased."""
    if last <= _last_id(connection, table):
        return
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last)))
    else:
        connection.execute(delete(_SEQUENCES).where(_SEQUENCES.c.name == table.name))
        connection.execute(_SEQUENCES.insert().values(name=table.name, seq=last))
