"""Where a box of the full-size scan lies on the picture of a stored page, which may itself be a region."""

from flask import url_for

from whosehand.archive.reader import PageSummary
from whosehand.records.entries import Region

Shares = tuple[float, float, float, float]
"""The x, y, width and height of a box, as shares of a picture's width and height."""


def shares_on(shown: Region | None, box: Region | None) -> Shares | None:
    """Place a box on the picture of a page or, if `shown` is given, of that region of it.

    Gives None where that cannot be done: the size of the page is not known, or the picture is turned.
    """
    if not (box and box.page_width and box.page_height) or (shown and shown.rotation):
        return None
    x, y, width, height = _of_page(box, box.page_width, box.page_height)
    left, top, across, down = _of_page(shown, box.page_width, box.page_height) if shown else (0, 0, 1, 1)
    across, down = min(across, 1 - left), min(down, 1 - top)  # a region is cut to its page
    (x0, x1), (y0, y1) = _within(x - left, width, across), _within(y - top, height, down)
    return (x0, y0, round(x1 - x0, 4), round(y1 - y0, 4)) if x1 > x0 and y1 > y0 else None


def as_text(page: PageSummary | None, box: Region | None) -> str:
    """Give a box's shares of a page's picture as the scripts read them; empty if it cannot be placed."""
    return ",".join(f"{share:.4f}" for share in (page and shares_on(page.entry.region, box)) or ())


def address(page: PageSummary, box: Region | None, **query: str | None) -> str:
    """Give the address of a page, opened at a box."""
    anchor = f"shares={shares}" if (shares := as_text(page, box)) else None
    return url_for("review.pages.show", key=page.key, _anchor=anchor, **query)  # type: ignore[arg-type]


def excerpt_address(page: PageSummary, box: Region | None) -> str:
    """Give the address of a small picture of the writing in a box."""
    if not (shares := shares_on(page.entry.region, box)):
        return url_for("review.pictures.specimen", key=page.key)
    x, y, width, height = shares
    return url_for("review.pictures.excerpt", key=page.key, x=x, y=y, width=width, height=height)


def _of_page(region: Region, page_width: float, page_height: float) -> Shares:
    across, down = region.page_width or page_width, region.page_height or page_height
    return region.x / across, region.y / down, region.width / across, region.height / down


def _within(start: float, length: float, room: float) -> tuple[float, float]:
    first, last = (round(min(max(end / room, 0), 1), 4) if room > 0 else 0 for end in (start, start + length))
    return first, last
