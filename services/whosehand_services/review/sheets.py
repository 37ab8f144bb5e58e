"""Contact sheets: pages as thumbnails, with their answers as they now stand."""

from collections.abc import Sequence

from sqlalchemy import Connection

from whosehand.catalogue import shelves
from whosehand.catalogue.shelves import Card, Shelf
from whosehand.curation.overlay import as_decided
from whosehand_services.review.paging import Part

SIZE = 48
GROUPS, SAMPLES = 12, 3
"""How many hands or writers a list shows at a time, and how many pages of each."""


def sheet_of(connection: Connection, shelf: Shelf, total: int | None) -> tuple[list[Card], Part]:
    part = Part(SIZE, total)
    return cards(connection, part.of(shelf.keys(connection, *part.window))), part


def cards(connection: Connection, keys: Sequence[str]) -> list[Card]:
    found = shelves.cards(connection, keys)
    decided = {row.key: row for row in as_decided(connection, [card.answer for card in found.values() if card.answer])}
    return [found[key]._replace(answer=decided.get(key)) for key in keys if key in found]
