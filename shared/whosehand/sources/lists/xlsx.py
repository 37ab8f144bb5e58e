"""Reads the cells of an xlsx list, as the spreadsheet shows them."""

import io
import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from whosehand.errors import TooLarge, UnusableInput, WhosehandError
from whosehand.faults import fault_message, is_our_fault
from whosehand.sources import limits
from whosehand.sources.files import CHUNK_BYTES, File
from whosehand.sources.lists.tables import NoFileColumn, Row, Table, filled_rows, find_table
from whosehand.sources.xml_files import check_depth


def read_workbook(file: File) -> Table:
    """Read the table of the one visible sheet that has a `file` column."""
    data = io.BytesIO(file.read())
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl remarks on styles and extensions that it drops
            tables = dict(_tables(data, file.source))
    except WhosehandError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        if is_our_fault(error):
            raise WhosehandError(f"{file.source} was not read. {fault_message(error)}") from error
        raise UnusableInput(
            f"{file.source} cannot be read as a workbook ({error}). Save it again as xlsx, without a password."
        ) from error
    tables = {title: table for title, table in tables.items() if not table.other_file_columns} or tables
    if len(tables) > 1:
        raise UnusableInput(
            f"{file.source} has a 'file' column on several sheets ({', '.join(tables)}). Hide or remove all but one."
        )
    if not tables:
        raise NoFileColumn(file.source)
    return tables.popitem()[1]


def _check_limits(data: io.BytesIO, source: str) -> None:
    """Refuse a workbook that is too large or too deep. openpyxl would unpack any part whole, to any depth."""
    with ZipFile(data) as packed:
        if sum(member.file_size for member in packed.infolist()) > limits.MAX_TEXT_BYTES:
            raise TooLarge(f"{source} cannot be unpacked. {limits.too_large(limits.MAX_TEXT_BYTES)}")
        for member in packed.infolist():
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile cannot bound the memory of the others
                raise BadZipFile("a part is packed by a method other than Deflate")
            with packed.open(member) as part:
                check_depth(part, source)
                while part.read(CHUNK_BYTES):  # one that is longer than it declares fails its checksum
                    pass


def _tables(data: io.BytesIO, source: str) -> Iterator[tuple[str, Table]]:
    from openpyxl import load_workbook

    _check_limits(data, source)
    with closing(load_workbook(data, read_only=True, data_only=True, keep_links=False)) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" and (table := find_table(filled_rows(_rows(sheet), source))):
                _fill_merged(_sheet_xml(data, sheet.title), dict(table.rows))
                yield sheet.title, table


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a smaller table than they write
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, [_shown(cell.value, cell.number_format or "") for cell in row]


def _sheet_xml(data: io.BytesIO, title: str) -> bytes:
    """Read a sheet's part of the package. openpyxl shows merged cells only if it may hold every cell in memory."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True)

    def related(part: str, attribute: str, pattern: str) -> str:
        folder, name = posixpath.split(part)
        links = etree.fromstring(packed.read(posixpath.join(folder, "_rels", f"{name}.rels")), parser)
        target = next(link.get("Target", "") for link in links if re.fullmatch(pattern, link.get(attribute, "")))
        return posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")

    with ZipFile(data) as packed:
        book = related("", "Type", ".*/officeDocument")
        sheet = next(s for s in etree.fromstring(packed.read(book), parser).iter("{*}sheet") if s.get("name") == title)
        link = next(str(value) for name, value in sheet.items() if str(name).endswith("}id"))
        return packed.read(related(book, "Id", re.escape(link)))


def _fill_merged(xml: bytes, rows: dict[int, list[str]]) -> None:
    """Repeat a cell that is merged down over several rows, as a writer's name often is, in each of them."""
    from openpyxl.utils import column_index_from_string

    ranges = re.findall(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]+(\d+)""", xml)
    last_row = max(rows, default=0)
    for letters, first, last in ranges:
        column = column_index_from_string(letters.decode()) - 1
        value = rows.get(int(first), [])[column : column + 1]
        for number in range(int(first) + 1, min(int(last), last_row) + 1) if value else ():
            if cells := rows.get(number):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = value[0]


def _shown(value: object, number_format: str) -> str:
    """Spell a cell as text. A number keeps the zeros of a format such as `0.00`, and a date has its year first."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if zeros := re.fullmatch(r"(0+)(?:\.(0+))?", number_format):
            decimals = len(zeros[2] or "")
            if round(value, decimals) == value:
                return f"{value:0{len(number_format)}.{decimals}f}"
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date | time) else str(value)
