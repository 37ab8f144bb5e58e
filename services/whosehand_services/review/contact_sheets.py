"""Contact sheets: pages as thumbnails, with their answers as they now stand."""

from whosehand.archive.reader import PageFilter, PageSummary
from whosehand_services.access import reader
from whosehand_services.review.paging import Pagination

SIZE = 48
GROUPS, SAMPLES = 12, 3
"""How many hands or writers a list shows at a time, and how many pages of each."""


def sheet_of(page_filter: PageFilter, total: int | None) -> tuple[list[PageSummary], Pagination]:
    """Fetch the part of a contact sheet that the address asks for."""
    part = Pagination(SIZE, total)
    return reader().summaries(part.of(reader().page_keys(page_filter, *part.window))), part
