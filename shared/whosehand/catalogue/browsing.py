"""Pages as a person browses them: a few at a time, in the order of their ids, or by how doubtful they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, or_, select, tuple_

from whosehand.catalogue import documents, reservations, searching
from whosehand.catalogue.database import chunks
from whosehand.catalogue.pages import key_of
from whosehand.catalogue.results import IS_LATEST
from whosehand.catalogue.schema import hands, pages, results, scans, signatures
from whosehand.errors import NotFound
from whosehand.records.decisions import Decision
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
    hand_writer: str | None
    """The name that a person gave its hand."""
    pages_in_scan: int | None
    volume_naming: Decision | None = None
    """The decision that named its hand in a volume. Only `ArchiveReader` fills it in."""

    @property
    def name(self) -> str:
        return self.told_apart(self.entry.names["id"])

    @property
    def document_name(self) -> str:
        """Its `document`, or else the name of its file."""
        name = self.entry.names["id"]
        return self.entry.document or name.removesuffix(f"#{self.entry.page}")

    def told_apart(self, page_id: str) -> str:
        """Add the page's number to an id that the other pages of its file may share."""
        is_plain = (self.pages_in_scan or 1) == 1 or f"#{self.entry.page}" in page_id
        return page_id if is_plain else f"{page_id}, page {self.entry.page}"


@dataclass(frozen=True)
class PageFilter:
    """All pages, or those that a search finds, of one hand or document, or that are one writer's references."""

    search: str = ""
    hand: str | None = None
    writer: str | None = None
    document: str | None = None
    """The key of any page of the document."""

    def count(self, connection: Connection) -> int:
        return connection.scalar(select(func.count()).select_from(pages).where(*self._conditions(connection))) or 0

    def keys(self, connection: Connection, limit: int | None = None, offset: int = 0) -> list[str]:
        found = select(pages.c.key).where(*self._conditions(connection)).order_by(pages.c.sorts_as, pages.c.key)
        return list(connection.scalars(found.limit(limit).offset(offset)))

    def _conditions(self, connection: Connection) -> Iterable[ColumnElement[bool]]:
        if self.search:
            yield searching.matches(connection, self.search)
        if self.hand is not None:
            yield pages.c.hand == self.hand
        if self.writer is not None:
            yield pages.c.writer == self.writer
        if self.document is not None:
            yield pages.c.document_key == documents.of_page(self.document)


def summaries(connection: Connection, keys: Iterable[str]) -> dict[str, PageSummary]:
    """Summarise those pages that exist."""
    columns = *pages.c["key", "entry", "writer", "hand"], results.c.record, hands.c.writer, scans.c.page_count
    tables = pages.join(scans).outerjoin(results, IS_LATEST).outerjoin(hands, hands.c.name == pages.c.hand)
    found = select(*columns).select_from(tables)
    return {
        key: PageSummary(
            key, Entry.model_validate_json(entry), writer, hand, row and Attribution.model_validate_json(row), *rest
        )
        for chunk in chunks(set(keys))
        for key, entry, writer, hand, row, *rest in connection.execute(found.where(pages.c.key.in_(chunk)))
    }


def summary(connection: Connection, key: str) -> PageSummary:
    if not (found := summaries(connection, [key])):
        raise NotFound("The archive has no such page. It may have been removed.")
    return found[key]


def on_same_page(connection: Connection, entry: Entry, limit: int) -> list[str]:
    """List what is stored of an entry's page of its scan: the whole page first, if it is there, and then boxes."""
    numbered = (pages.c.entry.contains(f'"page":{entry.page}{end}') for end in ",}")
    found = select(pages.c.key).where(pages.c.checksum == entry.checksum, or_(*numbered))
    order = pages.c.entry.contains('"region":{'), pages.c.sorts_as, pages.c.key
    return list(connection.scalars(found.order_by(*order).limit(limit)))


def pages_before_in_document(connection: Connection, key: str) -> int:
    """Count the pages of a page's document that come before it."""
    place = connection.execute(select(pages.c.sorts_as, pages.c.key).where(pages.c.key == key)).first() or ("", "")
    earlier = pages.c.document_key == documents.of_page(key), tuple_(pages.c.sorts_as, pages.c.key) < tuple_(*place)
    return connection.scalar(select(func.count()).where(*earlier)) or 0


def was_read(connection: Connection, key: str) -> bool:
    """Tell whether a worker has decoded the page and lived.

    An answer or a label shows that, once signatures are cleared. A passage that no worker has tried goes by its page.
    """
    tried = set(connection.scalars(select(signatures.c.verdict).where(signatures.c.page_key == key)))
    used = pages.c.answer_job.is_not(None) | pages.c.enrolled_as.is_not(None) | pages.c.writer.is_not(None)
    if not (page := connection.execute(select(pages.c.entry, used.label("used")).where(pages.c.key == key)).first()):
        return False
    if page.used or tried:
        return bool(page.used or tried - {"failed"})
    entry = Entry.model_validate_json(page.entry)
    return entry.region is not None and was_read(connection, key_of(entry.model_copy(update={"region": None})))


def queue_length(connection: Connection, most: int) -> int:
    """Return how many pages wait for a person, counted no further than `most`."""
    some = select(pages.c.key).where(*_WAITS).limit(most).subquery()
    return connection.scalar(select(func.count()).select_from(some)) or 0


def next_in_queue(
    connection: Connection,
    beside: str | None = None,
    *,
    backwards: bool = False,
    holder: str = "",
    by_document: bool = False,
) -> str | None:
    """Return the most doubtful page that nobody has decided on, or the one next in that order to the page `beside`.

    Pages that others than `holder` have open are passed over. With `by_document`, so are the rest of their documents,
    and each document is met once, at its most doubtful page.
    """
    order = (pages.c.doubt, pages.c.key) if backwards else (pages.c.doubt.desc(), pages.c.key.desc())
    free = pages.c.key.not_in(reservations.of_others(holder))
    found = select(pages.c.key).where(*_WAITS, free).order_by(*order).limit(1)
    if by_document:
        found = found.where(*_stands_for_a_free_document(holder))
    if beside and (doubt := connection.scalar(select(pages.c.doubt).where(pages.c.key == beside))) is not None:
        place, start = tuple_(pages.c.doubt, pages.c.key), tuple_(doubt, beside)
        found = found.where(place > start if backwards else place < start)
    return connection.scalar(found)


def _stands_for_a_free_document(holder: str) -> tuple[ColumnElement[bool], ...]:
    other = pages.alias()
    doubt = case((~other.c.decided, other.c.doubt))  # in this form, it leads SQLite to the index of documents
    same = other.c.document_key == pages.c.document_key
    worse = select(other.c.key).where(same, tuple_(doubt, other.c.key) > tuple_(pages.c.doubt, pages.c.key))
    taken = select(other.c.document_key).where(other.c.key.in_(reservations.of_others(holder)))
    return ~worse.exists(), pages.c.document_key.not_in(taken)
