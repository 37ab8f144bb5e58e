"""Contact sheets: pages as thumbnails, with their answers as they now stand."""

from collections.abc import Sequence

from sqlalchemy import Connection

from whosehand.catalogue import browsing
from whosehand.catalogue.browsing import PageFilter, PageSummary
from whosehand.curation.overlay import apply_decisions
from whosehand_services.review.paging import Pagination

SIZE = 48
GROUPS, SAMPLES = 12, 3
"""How many hands or writers a list shows at a time, and how many pages of each."""


def sheet_of(
    connection: Connection, page_filter: PageFilter, total: int | None
) -> tuple[list[PageSummary], Pagination]:
    part = Pagination(SIZE, total)
    return summaries(connection, part.of(page_filter.keys(connection, *part.window))), part


def summaries(connection: Connection, keys: Sequence[str]) -> list[PageSummary]:
    found = browsing.summaries(connection, keys)
    decided = {
        row.key: row
        for row in apply_decisions(connection, [summary.answer for summary in found.values() if summary.answer])
    }
    return [found[key]._replace(answer=decided.get(key)) for key in keys if key in found]
