"""A document: its pages side by side, to be decided on together. It is addressed by the key of any of its pages."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, render_template, request

from whosehand.archive.reader import PageFilter, PageInDocument
from whosehand_services.access import reader
from whosehand_services.review import contact_sheets
from whosehand_services.review.paging import Pagination

blueprint = Blueprint("documents", __name__)

_MOST_WRITERS = 5


@blueprint.get("/documents/<key>")
def show(key: str) -> str:
    return render_template("document.html", **about(key))


def about(key: str) -> dict[str, Any]:
    """Gather what the template needs. A long document opens at the sheet that holds the page."""
    details, whole = reader().page_details(key, request.args.get("job")), PageFilter(document=key)
    row = details.row
    sheet = reader().pages_before_in_document(key) // contact_sheets.SIZE + 1
    part = Pagination(contact_sheets.SIZE, reader().count_pages(whole), usual=sheet)
    shown = reader().in_document(part.of(reader().page_keys(whole, *part.window)), row)
    pooled = row if row and row.pages else None
    proposed = [pooled.writer or pooled.nearest] if pooled else []
    others = [*(page.writer for page in shown), *(candidate.writer for candidate in (row.candidates if row else ()))]
    writers = list(dict.fromkeys(filter(None, [*proposed, *_by_support(shown), *others])))
    return {
        "summary": details.summary,
        "row": row,
        "pooled": pooled,
        "shown": shown,
        "part": part,
        "named": Counter(page.writer for page in shown if page.writer).most_common(),
        "writers": writers[:_MOST_WRITERS],
        "ticked": {page.summary.key for page in shown if _goes_with(page, next(iter(writers), None))},
    }


def _by_support(shown: Sequence[PageInDocument]) -> list[str]:
    """List the writers that the pages have or are nearest to: first by pages named, and then by the sum of chances.

    Pages that a person has dealt with count only where no others are left.
    """
    support: dict[str, tuple[int, float]] = {}
    for page in [page for page in shown if page.nearest and not page.said.settles(page.nearest)] or shown:
        if (writer := page.writer or page.nearest) and writer not in page.said.rejections:
            named, chances = support.get(writer, (0, 0))
            support[writer] = named + bool(page.writer), chances + (page.confidence or 0)
    return sorted(support, key=support.__getitem__, reverse=True)


def _goes_with(page: PageInDocument, proposed: str | None) -> bool:
    """Tell whether a page starts out ticked: no word or name says otherwise, and it has writing to decide on."""
    is_open = not page.said.word and proposed not in page.said.rejections
    return is_open and page.has_writing and page.writer in (None, proposed)
