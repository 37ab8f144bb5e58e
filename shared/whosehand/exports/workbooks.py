"""Tables as Excel workbooks, in which text is never taken for a formula, a number or a date."""

import re
from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.rich_text import CellRichText

from whosehand.errors import TooLarge
from whosehand.exports.tables import as_text

ROWS_PER_SHEET = 1_048_575
"""Excel's limit, less the header. Further rows go on further sheets."""
MAX_CELL = 32_767

# What XML cannot hold is written _xHHHH_, and so is the underscore of text that looks like that (ECMA-376 ST_Xstring).
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(header: Sequence[str], rows: Iterable[Sequence[object]], out: BinaryIO, title: str) -> None:
    workbook = Workbook(write_only=True)
    sheet = _new_sheet(workbook, header, title)
    for number, row in enumerate(rows):
        if number and number % ROWS_PER_SHEET == 0:
            sheet = _new_sheet(workbook, header, title)
        if (name := _too_long(header, row)) is not None:
            with TemporaryFile() as nowhere:
                workbook.save(nowhere)  # only that makes openpyxl close and erase its own temporary files
            raise TooLarge(
                f"In row {number + 1:,}, the column {name!r} is past Excel's limit of {MAX_CELL:,} characters a cell. "
                "Export as csv or jsonl, which keep all of it."
            )
        sheet.append([_cell(sheet, value) for value in row])
    workbook.save(out)


def _too_long(header: Sequence[str], row: Sequence[object]) -> str | None:
    """Name the first column whose text no cell can hold. Excel counts UTF-16 units, of which some letters take two."""
    texts = ((name, value) for name, value in zip(header, row, strict=False) if isinstance(value, str))
    return next((name for name, text in texts if len(text.encode("utf-16-le")) > 2 * MAX_CELL), None)


def _new_sheet(workbook: Workbook, header: Sequence[str], title: str) -> Any:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, name) for name in header])
    return sheet


def _cell(sheet: Any, value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
    if len(text) > MAX_CELL:  # only with its escapes, which Excel does not count, though openpyxl would cut it for them
        return CellRichText([text])
    if not text or text[0].isalpha():
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # so that it is still text after someone edits it
    return cell
