"""Finds the header among the rows of a list, and the column that names the scans."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from whosehand import settings
from whosehand.errors import TooLarge, UnusableInput
from whosehand.sources import limits
from whosehand.sources.files import has_image_suffix

OWN_COLUMNS = ("file", "id", "writer", "document", "word", "file_page", "file_region")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

_HEADER_WITHIN = 100
_REMEMBERED = 100_000
_FILE_HEADINGS = re.compile(r"file_?(name|path)|path|digital_?object_?(path|uri)|image(_?(file|name|path|url))?|scan")
"""What Archivematica, AtoM and others call the column `file`."""


class NoFileColumn(UnusableInput):
    """A file is no list of scans, as far as can be told."""

    def __init__(self, source: str) -> None:
        super().__init__(f"{source} has no column headed 'file'. Put that heading above the paths of the scans.")


@dataclass(frozen=True)
class Table:
    """The cells of a list, as text."""

    header: list[str]
    rows: list[Row]
    other_file_columns: tuple[int, ...] = ()
    """Where no column is headed `file`, as in another system's export: the places of those that name scans."""


def column_key(heading: str) -> str:
    """Reduce a heading so that `File page` and `file_page` are the same."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())


def filled_rows(rows: Iterable[Row], source: str) -> list[Row]:
    """Collect the rows that are not blank. Raises `TooLarge` past the limits."""
    filled, cells = [], 0
    seen: dict[str, str] = {}  # a catalogue repeats most of its values, and each is then held once
    for row in rows:
        cells += max(1, len(row[1]))
        if cells > limits.MAX_CELLS:
            raise TooLarge(f"{source} has more than the limit of {limits.MAX_CELLS:,} cells. Split it.")
        if "".join(row[1]).strip():
            filled.append((row[0], [seen.setdefault(cell, cell) for cell in row[1]]))
        if len(seen) > _REMEMBERED:
            seen.clear()
        if len(filled) > settings.MAX_JOB_ENTRIES + _HEADER_WITHIN:
            raise TooLarge(f"{source} has more than the limit of {settings.MAX_JOB_ENTRIES:,} rows. Split it.")
    return filled


def find_table(rows: list[Row], *, by_content: bool = True) -> Table | None:
    """Find the header, above which there may be titles: the row with a `file` cell that has most of our columns.

    Failing that, it is the fullest row with a heading that other systems use or, `by_content`, the fullest one above
    the first name of a scan.
    """
    keys = [[column_key(cell) for cell in cells] for _, cells in rows[:_HEADER_WITHIN]]
    if headers := [place for place, names in enumerate(keys) if "file" in names]:
        place = max(headers, key=lambda place: len(set(keys[place]).intersection(OWN_COLUMNS)))
        return Table(rows[place][1], rows[place + 1 :])
    first_scan = next((place for place, (_, cells) in enumerate(rows) if any(map(_names_a_scan, cells))), None)
    above = range(len(keys[:first_scan]))
    headers = [place for place in above if any(map(_FILE_HEADINGS.fullmatch, keys[place]))]
    if not headers and not (by_content and first_scan):
        return None
    place = max(headers or above, key=lambda place: sum(map(bool, keys[place])))
    below = rows[place + 1 :]
    headed = {column for column, key in enumerate(keys[place]) if _FILE_HEADINGS.fullmatch(key)}
    filled = {column for _, cells in below for column, cell in enumerate(cells) if _names_a_scan(cell)}
    addresses = {column for column in headed if keys[place][column].endswith(("uri", "url"))}
    columns = (
        (filled & headed) | addresses if filled & headed else filled.intersection(range(len(keys[place]))) or headed
    )
    return Table(rows[place][1], below, tuple(sorted(columns))) if columns else None


def _names_a_scan(cell: str) -> bool:
    return "." in cell and has_image_suffix(cell.strip())
