"""Reads the cells of a list that was saved as text: CSV, or Excel's "Text" and "Unicode Text"."""

import csv
import re
from collections.abc import Iterator

from whosehand.errors import UnusableInput
from whosehand.sources.files import File
from whosehand.sources.lists.tables import NoFileColumn, Row, Table, filled_rows, find_table

TEXT_SUFFIXES = (".txt", ".tab")
"""Files that are lists only if they have the heading for it: most are notes or checksums."""

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEPARATORS = ",;\t|"


def read_csv(file: File) -> Table:
    """Read the table in a text file, whichever separator it uses."""
    from bs4.dammit import UnicodeDammit

    data = file.read()
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    separator, spaced = _separator(text, file.source, by_content=file.suffix not in TEXT_SUFFIXES)
    if not (decoded.original_encoding or "utf").startswith("utf"):
        _refuse_ambiguous_letters(text, data, file.source)
    lines = (line[0] for line in _LINE.finditer(text))  # StringIO would take four bytes a letter
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)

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
        raise NoFileColumn(file.source)
    for line, cells in table.rows:
        if any(cell.strip() for cell in cells[len(table.header) :]):
            raise UnusableInput(
                f"{file.source}, line {line}, has more cells than the header. "
                f"Put quotes around a value that holds {separator!r}, or add the missing heading."
            )
    return table


def _refuse_ambiguous_letters(text: str, data: bytes, source: str) -> None:
    """Refuse legacy text that another code page spells otherwise. A guess would make Dvořák a new writer, Dvoøák."""
    for line, (ours, theirs) in enumerate(
        zip(text.split("\n"), data.decode("cp1250", "replace").split("\n"), strict=False), 1
    ):
        for one, other in (
            zip(*(re.split(r"[,;| \t\r]", each) for each in (ours, theirs)), strict=False) if ours != theirs else ()
        ):
            if one != other:
                raise UnusableInput(
                    f"{source}, line {line}, is not UTF-8, and its encoding is ambiguous: {one[:40]!r} may as well be "
                    f"{other[:40]!r}, or letters of another alphabet. Save it as 'CSV UTF-8' or xlsx."
                )


def _separator(text: str, source: str, *, by_content: bool) -> tuple[str, bool]:
    """Find the separator that gives the widest header, and whether a space follows it there.

    A list with a single column shows none, so the rarest is taken: a comma is then part of a file's name.
    """
    lines = re.split(r"[\r\n]+", text[: csv.field_size_limit()])

    def table(separator: str, *, spaced: bool) -> Table | None:
        rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=spaced))
        return find_table(filled_rows(rows, source), by_content=by_content)

    tables = {separator: found for separator in _SEPARATORS if (found := table(separator, spaced=True))}
    if not tables:
        raise NoFileColumn(source)
    separator = max(tables, key=lambda s: (not tables[s].other_file_columns, len(tables[s].header), -text.count(s)))
    unspaced = table(separator, spaced=False)
    return separator, all(heading.startswith(" ") for heading in (unspaced.header[1:] if unspaced else ()) if heading)
