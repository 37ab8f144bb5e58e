"""Pages as a person browses them: a few at a time, in the order of their ids, or by how doubtful they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, tuple_

from whosehand.catalogue.database import chunks
from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.schema import hands, members, pages, results, signatures
from whosehand.errors import NotFound
from whosehand.records.entries import Entry
from whosehand.records.inventory import Hand, Writer
from whosehand.records.rows import Attribution

_IS_LATEST = (results.c.job_id == pages.c.answer_job) & (results.c.position == pages.c.answer_position)
_WAITS = ~pages.c.decided, pages.c.doubt.is_not(None)


class PageSummary(NamedTuple):
    """What the catalogue knows of a page."""

    key: str
    entry: Entry
    writer: str | None
    """Whose reference it is."""
    hand: str | None
    answer: Attribution | None
    """The machine's latest attribution."""


@dataclass(frozen=True)
class PageFilter:
    """All pages, or those with some text in their id, of one hand, or that are one writer's references."""

    search: str = ""
    hand: str | None = None
    writer: str | None = None

    def count(self, connection: Connection) -> int:
        return connection.scalar(select(func.count()).select_from(pages).where(*self._conditions())) or 0

    def keys(self, connection: Connection, limit: int | None = None, offset: int = 0) -> list[str]:
        found = select(pages.c.key).where(*self._conditions()).order_by(pages.c.sorts_as, pages.c.key)
        return list(connection.scalars(found.limit(limit).offset(offset)))

    def _conditions(self) -> Iterable[ColumnElement[bool]]:
        if self.search:
            yield pages.c.sorts_as.contains(sorts_as(self.search), autoescape=True)
        if self.hand is not None:
            yield pages.c.hand == self.hand
        if self.writer is not None:
            yield pages.c.writer == self.writer


def summaries(connection: Connection, keys: Iterable[str]) -> dict[str, PageSummary]:
    """The cards of those keys that exist."""
    columns = pages.c.key, pages.c.entry, pages.c.writer, pages.c.hand, results.c.record
    found = select(*columns).outerjoin(results, _IS_LATEST)
    return {
        key: PageSummary(
            key, Entry.model_validate_json(entry), writer, hand, row and Attribution.model_validate_json(row)
        )
        for chunk in chunks(set(keys))
        for key, entry, writer, hand, row in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def summary(connection: Connection, key: str) -> PageSummary:
    if not (found := summaries(connection, [key])):
        raise NotFound("The archive has no such page. It may have been removed.")
    return found[key]


def keys_ever_named(connection: Connection, name: str, limit: int) -> list[str]:
    """The pages that were ever sent under exactly this id or source, whatever they are called now."""
    named = (members.c.name == name) | (members.c.source == name) | (members.c.page_key == name)
    found = select(members.c.page_key).where(named, members.c.page_key.is_not(None)).distinct()
    return sorted(connection.scalars(found.limit(limit)))


def was_read(connection: Connection, key: str) -> bool:
    """Whether a worker has decoded the page and lived."""
    read = select(signatures.c.version).where(signatures.c.page_key == key, signatures.c.verdict != "failed")
    return connection.scalar(read.limit(1)) is not None


def queue_length(connection: Connection, most: int) -> int:
    """How many pages wait for a person, counted no further than `most`."""
    some = select(pages.c.key).where(*_WAITS).limit(most).subquery()
    return connection.scalar(select(func.count()).select_from(some)) or 0


def next_in_queue(connection: Connection, beside: str | None = None, *, backwards: bool = False) -> str | None:
    """The most doubtful page that nobody has decided on, or the one next in that order to the page `beside`."""
    order = (pages.c.doubt, pages.c.key) if backwards else (pages.c.doubt.desc(), pages.c.key.desc())
    found = select(pages.c.key).where(*_WAITS).order_by(*order).limit(1)
    if beside and (doubt := connection.scalar(select(pages.c.doubt).where(pages.c.key == beside))) is not None:
        place, start = tuple_(pages.c.doubt, pages.c.key), tuple_(doubt, beside)
        found = found.where(place > start if backwards else place < start)
    return connection.scalar(found)


def writers(connection: Connection, limit: int, offset: int = 0, search: str = "") -> list[Writer]:
    """Some of the writers who have references, by name."""
    counted = select(pages.c.writer, func.count()).where(pages.c.writer.is_not(None))
    if search:
        counted = counted.where(pages.c.writer.icontains(search, autoescape=True))
    rows = connection.execute(counted.group_by(pages.c.writer).order_by(pages.c.writer).limit(limit).offset(offset))
    return [Writer(writer=name, references=count) for name, count in rows]


def hand(connection: Connection, name: str) -> Hand:
    row = connection.execute(select(hands).where(hands.c.name == name, hands.c.size > 0)).first()
    if row is None:
        raise NotFound(f"There is no hand called {name}. It may have been merged into another.")
    return Hand(hand=row.name, writer=row.writer, pages=row.size)
