"""Looks up one page, and picks rows by writer, verdict and date."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sqlalchemy import Connection

from whosehand.catalogue import job_rows, members, pages, standing, writers
from whosehand.curation import page_hands
from whosehand.curation.overlay import apply_decisions, by_people_alone
from whosehand.errors import UsageError
from whosehand.records.base import Record
from whosehand.records.lookup import ArchivedPage, RowFilter

R = TypeVar("R", bound=Record)


def page(connection: Connection, name: str) -> ArchivedPage:
    """Find the page with this id, source or key, and give it as it was last sent under that name."""
    key = pages.resolve(connection, name)
    entry = members.last_entry(connection, key, name) or pages.get(connection, key)
    found, said = job_rows.for_page(connection, key), standing.of_page(connection, key)
    if found and found[1].pages and said.word:  # a person's word on the page outranks its document's answer
        found = None
    rows = apply_decisions(connection, [found[1]]) if found else by_people_alone(connection, [key])
    hand = page_hands.of_any_kind(connection, [key]).get(key)
    answer = rows[0].model_dump(include={"verdict", "writer", "confidence"}) if rows else {}
    return ArchivedPage(
        **entry.names | entry.description | answer,
        key=key,
        hand=hand.hand if hand else None,
        hand_writer=hand.writer if hand else None,
        revision=said.revision,
        attribution=rows[0] if rows else None,
    )


def picked(connection: Connection, rows: Iterable[R], row_type: type[Record], wanted: RowFilter) -> Iterator[R]:
    """Keep the rows that meet a filter. Raises `UsageError` if it asks about a column that they lack."""
    for column in ("writer", "verdict"):
        if getattr(wanted, column) and column not in row_type.model_fields:
            raise UsageError(f"The rows of this job have no {column} to choose by.")
    if wanted.writer:
        names = writers.names(connection)
        wanted = wanted.model_copy(update={"writer": names.name(names.id(wanted.writer))})
    return filter(wanted.admits, rows)
