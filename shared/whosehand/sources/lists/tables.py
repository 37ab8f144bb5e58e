"""The cells of a list as text, and the header among its rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from whosehand import settings
from whosehand.errors import TooLarge, UnusableInput
from whosehand.sources import limits
from whosehand.sources.files import File

OWN_COLUMNS = ("file", "id", "writer", "document", "word", "file_page", "file_region")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

_HEADER_WITHIN = 100
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]


def column_key(heading: str) -> str:
    """`File page` and `file_page` head the same column."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())


def filled_rows(rows: Iterable[Row], source: str) -> list[Row]:
    """The rows that are not blank, if they are within the limits."""
    filled, cells = [], 0
    for row in rows:
        cells += max(1, len(row[1]))
        if cells > limits.MAX_CELLS:
            raise TooLarge(f"{source} has more than the limit of {limits.MAX_CELLS:,} cells. Split it.")
        if "".join(row[1]).strip():
            filled.append(row)
        if len(filled) > settings.MAX_JOB_ENTRIES + _HEADER_WITHIN:
            raise TooLarge(f"{source} has more than the limit of {settings.MAX_JOB_ENTRIES:,} rows. Split it.")
    return filled


def find_table(rows: list[Row]) -> Table | None:
    """The header is the row with a `file` cell that names the most of our columns. Rows above it are titles."""
    keys = [set(map(column_key, cells)) for _, cells in rows[:_HEADER_WITHIN]]
    headers = [place for place, names in enumerate(keys) if "file" in names]
    if not headers:
        return None
    place = max(headers, key=lambda place: len(keys[place].intersection(OWN_COLUMNS)))
    return Table(rows[place][1], rows[place + 1 :])


def no_file_column(source: str) -> UnusableInput:
    return UnusableInput(f"{source} has no column headed 'file'. Put that heading above the paths of the scans.")


def read_csv(file: File) -> Table:
    try:
        text = file.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnusableInput(f"{file.source}, line {line}, is not UTF-8. Save it as 'CSV UTF-8' or xlsx.") from error
    separator, spaced = _separator(text, file.source)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced, strict=True)

    def numbered() -> Iterator[Row]:
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise UnusableInput(f"{file.source}, line {line}, cannot be read ({error}). Check its quotes.") from error

    table = find_table(filled_rows(numbered(), file.source))
    if table is None:
        raise no_file_column(file.source)
    for line, cells in table.rows:
        if any(cell.strip() for cell in cells[len(table.header) :]):
            raise UnusableInput(
                f"{file.source}, line {line}, has more cells than the header. "
                f"Put quotes around a value that holds {separator!r}, or add the missing heading."
            )
    return table


def _separator(text: str, source: str) -> tuple[str, bool]:
    """The separator that gives the widest header, and whether a space follows it there.

    A list with a single column shows none, so the rarest is taken: a comma is then part of a file's name.
    """
    lines = re.split(r"[\r\n]+", text[: csv.field_size_limit()])

    def header(separator: str, *, spaced: bool) -> list[str]:
        rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=spaced))
        table = find_table(filled_rows(rows, source))
        return table.header if table else []

    widths = {separator: width for separator in _SEPARATORS if (width := len(header(separator, spaced=True)))}
    if not widths:
        raise no_file_column(source)
    separator = max(widths, key=lambda separator: (widths[separator], -text.count(separator)))
    return separator, all(heading.startswith(" ") for heading in header(separator, spaced=False)[1:] if heading)
