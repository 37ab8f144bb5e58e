"""Writers: the names that are in use, and what decisions have made of them."""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, Select, delete, func, select

from whosehand.catalogue import volumes
from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import decisions, hands, pages, writers
from whosehand.records.inventory import Writer
from whosehand.standing.writers import Change, WriterNames, folded

_LONGEST = 500  # characters: PostgreSQL limits the size of an index entry


def names(connection: Connection) -> WriterNames:
    """Return the translation between stored ids and present names."""
    standing = select(decisions.c.held).where(decisions.c.subject == "writers", decisions.c.undone.is_(None))
    return WriterNames(Change(**json.loads(held)) for held in connection.scalars(standing.order_by(decisions.c.id)))


def renamings(connection: Connection) -> tuple[int, ...]:
    """Return the ids of the decisions that `names` rests on."""
    standing = select(decisions.c.id).where(decisions.c.subject == "writers", decisions.c.undone.is_(None))
    return tuple(connection.scalars(standing.order_by(decisions.c.id)))


def refresh(connection: Connection, touched: Iterable[str]) -> None:
    """List those of these names that a page or a hand bears, and strike off the others."""
    wanted = set(touched)
    in_volumes = _borne_in_volumes(connection, wanted) if wanted else set()
    for chunk in chunks(sorted(wanted)):
        used = in_volumes.intersection(chunk) | {
            name
            for column in (pages.c.named_as, hands.c.writer)
            for name in connection.scalars(select(column).where(column.in_(chunk)).distinct())
        }
        connection.execute(delete(writers).where(writers.c.name.in_(set(chunk) - used)))
        upsert(connection, writers, [{"name": name, "folded": _folded(name)} for name in sorted(used)])


def refresh_volume_names(connection: Connection) -> None:
    """Call `refresh` for every name that was ever given to the hand of a volume."""
    refresh(connection, map(names(connection).name, volumes.writers_ever_named(connection).values()))


def spelt_like(connection: Connection, typed: Iterable[str]) -> dict[str, list[str]]:
    """Find, for each name, the known ones that are the same but for case, accents and spacing, itself included."""
    folds = {name: _folded(name) for name in typed}
    known: dict[str, list[str]] = {}
    for chunk in chunks(set(folds.values())):
        for name, fold in connection.execute(select(writers).where(writers.c.folded.in_(chunk))):
            known.setdefault(fold, []).append(name)
    return {name: sorted(known.get(fold, ())) for name, fold in folds.items()}


def listed(
    connection: Connection, limit: int | None = None, offset: int = 0, search: str = "", *, unenrolled: bool = False
) -> list[Writer]:
    """List writers by name: those with references and, if `unenrolled`, those who were only named.

    The search ignores case, accents and spacing.
    """
    references = select(func.count()).where(pages.c.writer == writers.c.name).scalar_subquery()
    found = select(writers.c.name, references).order_by(writers.c.name).limit(limit).offset(offset)
    if search:
        found = found.where(writers.c.name.in_(holding(search).correlate(None)))
    if not unenrolled:
        found = found.where(select(pages.c.key).where(pages.c.writer == writers.c.name).exists())
    known = names(connection)
    rows = sorted(connection.execute(found))
    return [Writer(writer=name, references=count, authority=known.authority(name)) for name, count in rows]


def holding(search: str) -> Select[str]:
    """Select the names that hold some text, whatever its case, accents and spacing."""
    return select(writers.c.name).where(writers.c.folded.contains(_folded(search), autoescape=True))


def get(connection: Connection, name: str) -> Writer | None:
    """Return the writer who now has exactly this name."""
    if connection.scalar(select(writers.c.name).where(writers.c.name == name)) is None:
        return None
    references = connection.scalar(select(func.count()).where(pages.c.writer == name)) or 0
    return Writer(writer=name, references=references, authority=names(connection).authority(name))


def _borne_in_volumes(connection: Connection, wanted: set[str]) -> set[str]:
    if not (named := volumes.writers_ever_named(connection)):
        return set()
    known = names(connection)
    if wanted.isdisjoint(map(known.name, named.values())):
        return set()
    return {known.name(named[decision_id]) for decision_id in volumes.namings_in_force(connection)}


def _folded(name: str) -> str:
    return folded(name)[:_LONGEST]
