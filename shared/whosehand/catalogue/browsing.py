"""Pages as a person browses them: a few at a time, in the order of their ids, or by how doubtful they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, tuple_

from whosehand.catalogue import reservations
from whosehand.catalogue.database import chunks
from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.results import IS_LATEST
from whosehand.catalogue.schema import members, pages, results, signatures
from whosehand.errors import NotFound
from whosehand.records.entries import Entry
from whosehand.records.rows import Attribution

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
    found = select(*columns).outerjoin(results, IS_LATEST)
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
    """Whether a worker has decoded the page and lived. An answer or a label shows that, once signatures are cleared."""
    read = select(signatures.c.version).where(signatures.c.page_key == key, signatures.c.verdict != "failed")
    used = pages.c.answer_job.is_not(None) | pages.c.enrolled_as.is_not(None) | pages.c.writer.is_not(None)
    return connection.scalar(select(pages.c.key).where(pages.c.key == key, used | read.exists())) is not None


def queue_length(connection: Connection, most: int) -> int:
    """How many pages wait for a person, counted no further than `most`."""
    some = select(pages.c.key).where(*_WAITS).limit(most).subquery()
    return connection.scalar(select(func.count()).select_from(some)) or 0


def next_in_queue(
    connection: Connection, beside: str | None = None, *, backwards: bool = False, holder: str = ""
) -> str | None:
    """The most doubtful page that nobody has decided on, or the one next in that order to the page `beside`.

    Pages that others than `holder` have open are passed over.
    """
    order = (pages.c.doubt, pages.c.key) if backwards else (pages.c.doubt.desc(), pages.c.key.desc())
    free = pages.c.key.not_in(reservations.of_others(holder))
    found = select(pages.c.key).where(*_WAITS, free).order_by(*order).limit(1)
    if beside and (doubt := connection.scalar(select(pages.c.doubt).where(pages.c.key == beside))) is not None:
        place, start = tuple_(pages.c.doubt, pages.c.key), tuple_(doubt, beside)
        found = found.where(place > start if backwards else place < start)
    return connection.scalar(found)
