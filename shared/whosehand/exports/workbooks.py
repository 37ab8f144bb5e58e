"""Tables as Excel workbooks, in which text is never taken for a formula, a number or a date."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from whosehand.exports.tables import as_text

ROWS_PER_SHEET = 1_048_575
"""Excel's limit, less the header. Further rows go on further sheets."""

# What XML cannot hold is written _xHHHH_, and so is the underscore of text that looks like that (ECMA-376 ST_Xstring).
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(header: Sequence[str], rows: Iterable[Sequence[object]], out: BinaryIO) -> None:
    workbook = Workbook(write_only=True)
    sheet = _new_sheet(workbook, header)
    for number, row in enumerate(rows):
        if number and number % ROWS_PER_SHEET == 0:
            sheet = _new_sheet(workbook, header)
        sheet.append([_cell(sheet, value) for value in row])
    workbook.save(out)


def _new_sheet(workbook: Workbook, header: Sequence[str]) -> Any:
    sheet = workbook.create_sheet("attributions")
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, name) for name in header])
    return sheet


def _cell(sheet: Any, value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
    if not text or text[0].isalpha():
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # so that it is still text after someone edits it
    return cell
