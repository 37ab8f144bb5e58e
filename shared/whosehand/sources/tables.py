"""The cells of a list as text, and the header among its rows."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass

from whosehand.errors import UnusableInput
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


def find_table(rows: list[Row]) -> Table | None:
    """The header is the row with a `file` cell that names the most of our columns. Rows above it are titles."""
    rows = [row for row in rows if any(cell.strip() for cell in row[1])]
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
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnusableInput(f"{file.source}, line {line}, cannot be read ({error}). Check its quotes.") from error
    table = find_table(rows)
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
    widths = {}
    for separator in _SEPARATORS:
        if table := find_table(list(enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)))):
            widths[separator] = len(table.header)
    if not widths:
        raise no_file_column(source)
    separator = max(widths, key=lambda separator: (widths[separator], -text.count(separator)))
    unskipped = find_table(list(enumerate(csv.reader(lines, delimiter=separator))))
    return separator, unskipped is None or all(heading.startswith(" ") for heading in unskipped.header[1:] if heading)
