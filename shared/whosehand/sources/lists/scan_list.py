"""Makes entries of a list: one for each row, under the user's own id and with their other columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from whosehand.errors import PageFailed, UnusableInput
from whosehand.records.entries import LeftOut, Region
from whosehand.sources import coordinates
from whosehand.sources.connections import Connections
from whosehand.sources.files import File, has_image_suffix
from whosehand.sources.folders.folder import Folder, Located, is_absolute, join
from whosehand.sources.folders.unlisted import files_without_a_row
from whosehand.sources.lists.tables import OWN_COLUMNS, Table, column_key
from whosehand.sources.lists.text_files import read_csv
from whosehand.sources.lists.xlsx import read_workbook
from whosehand.sources.page_alto.formats import format_of
from whosehand.sources.page_alto.layout import Layout
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.web.downloads import is_web_address
from whosehand.sources.xml_files import XML_SUFFIXES, parse_xml

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
LIST_SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)
_NAMING_COLUMNS = ("id", "writer", "document", "word")
_BOX_COLUMNS = ("x", "y", "width", "height")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|N/D|NV|DIV/0!|[^\W\d]+[!?])")  # such as #REF!, in any language


class ScanList:
    """A list, whose paths are followed from `folder`."""

    def __init__(self, file: File, folder: Folder, connections: Connections) -> None:
        self._source = file.source
        self._folder = folder
        # Archivematica keeps its list in `metadata`, and the paths in it start in the folder above.
        above = folder.above() if folder.name.casefold() == "metadata" else None
        self._starts = [folder, above] if above else [folder]
        self._connections = connections
        self._table = read_workbook(file) if file.suffix in _WORKBOOK_SUFFIXES else read_csv(file)
        self._own, self._others = _columns(self._table, file.source)
        self._listed: dict[File, Folder] = {}
        self._last_layout: tuple[File, Layout] | None = None

    def __iter__(self) -> Iterator[ScanSource | LeftOut]:
        if not self._table.rows:
            raise UnusableInput(f"{self._source} has no rows below its header. Add a row for each scan.")
        for line, cells in self._table.rows:
            where = f"{self._source}, line {line}"
            by_place = dict(enumerate(cells))
            own = {key: value for key, place in self._own.items() if (value := by_place.get(place, "").strip())}
            if self._table.other_file_columns:
                own["file"] = self._file_in_export(by_place, where)
                if not own["file"]:
                    yield LeftOut(source=where, reason="This row names no scan: it may describe a fonds or a folder.")
                    continue
            columns = {heading: by_place.get(place, "") for heading, place in self._others.items()}
            try:
                yield self._row(own, columns, where)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = "It holds a NUL character" if fault["type"] == "string_pattern_mismatch" else fault["msg"]
                raise UnusableInput(f"{where}: correct the value in {fault['loc'][:2][-1]!r}. {cause}.") from error
        yield from files_without_a_row(self._source, self._folder, self._listed)

    def _file_in_export(self, cells: dict[int, str], where: str) -> str:
        """Find the scan in a row of another system's export, which also has rows for things that are no files."""
        header = self._table.header
        names = {
            header[place]: name for place in self._table.other_file_columns if (name := cells.get(place, "").strip())
        }
        if len(set(names.values())) > 1:
            raise UnusableInput(
                f"{where} names a scan in each of the columns {', '.join(map(repr, names))}. Head the right one 'file'."
            )
        name = next(iter(names.values()), "")
        return "" if not has_image_suffix(name) and any(start.descend(name) for start in self._starts) else name

    def _row(self, own: dict[str, str], columns: dict[str, str], where: str) -> ScanSource:
        errors = [key for key, value in own.items() if _SPREADSHEET_ERROR.fullmatch(value)]
        fields: dict[str, Any] = {key: own[key] for key in _NAMING_COLUMNS if key in own and key not in errors}
        fields["columns"] = columns
        name = own.get("file", "")
        start = next(
            (start for start in self._starts[1:] if not self._folder.locate(name) and start.locate(name)), self._folder
        )
        spelt = name if is_absolute(name) or is_web_address(name) else join(start.source, name)
        if start is not self._folder:
            spelt = spelt.replace(f"{self._folder.name}/../", "", 1)
        try:
            if not name:
                raise PageFailed("Its 'file' is empty. Give the path of a scan, or remove the row.")
            located = None if is_web_address(name) else self._locate(start, name)
            if errors:
                raise PageFailed(f"Its {errors[0]!r} is {own[errors[0]]}, a spreadsheet's error. Correct the formula.")
            fields |= _selection(own)
            if located and located[1].suffix in XML_SUFFIXES:
                return self._from_layout(*located, own.get("file_region"), fields)
            if "file_region" in own:
                raise PageFailed("It has a 'file_region', so its 'file' must be the PAGE or ALTO file.")
            if located is None:
                return self._connections.web.as_scan(name, **fields)
            return replace(located[1], source=spelt).as_scan(**fields)
        except UnusableInput as error:
            return File.failed(spelt if name else where, f"The row at {where} cannot be used. {error}").as_scan(
                **fields
            )

    def _locate(self, start: Folder, name: str) -> Located:
        located = start.locate(name)
        if located is None:
            raise PageFailed(f"There is no file {name}. Correct the path, which starts at the list's folder.")
        self._listed[located[1]] = located[0]
        return located

    def _from_layout(self, folder: Folder, file: File, region: str | None, fields: dict[str, Any]) -> ScanSource:
        if self._last_layout is None or self._last_layout[0] is not file:
            layout_format = format_of(parse_xml(file))
            if layout_format is None:
                raise PageFailed("Its 'file' is neither a scan nor a PAGE or ALTO file.")
            self._last_layout = file, Layout(file, folder, layout_format)
        layout = self._last_layout[1]
        self._listed[layout.image] = layout.image_folder
        if region and "region" in fields:
            raise PageFailed("It has both a 'file_region' and a box. Keep one.")
        found = layout.region(region, **fields) if region else layout.whole(**fields)
        if found.entry.failure:
            raise PageFailed(f"It names {found.entry.source}. {found.entry.failure}")
        return found


def _columns(table: Table, source: str) -> tuple[dict[str, int], dict[str, int]]:
    """Find the places of our columns by key, and of the user's by heading."""
    keys = [column_key(heading) for heading in table.header]
    ours = OWN_COLUMNS + _BOX_COLUMNS if set(_BOX_COLUMNS) <= set(keys) else OWN_COLUMNS
    filled = {place for _, cells in table.rows for place, cell in enumerate(cells) if cell.strip()}
    own: dict[str, int] = {}
    others: dict[str, int] = {}
    for place in sorted(filled | {place for place, key in enumerate(keys) if key}):
        key, heading = (keys[place], table.header[place].strip()) if place < len(keys) else ("", "")
        if key in own:
            raise UnusableInput(f"{source} has two columns headed {key!r}. Rename one of them.")
        if key in ours:
            own[key] = place
            continue
        while not heading or heading in others:
            heading = f"{heading} (column {place + 1})".strip()
        others[heading] = place
    return own, others


def _selection(own: dict[str, str]) -> dict[str, int | Region]:
    """Read the page and the box that a row picks out of its file."""
    picked: dict[str, int | Region] = {}
    if page := own.get("file_page"):
        number = re.fullmatch(r"(\d{1,6})(?:[.,]0{1,2})?", page)
        if not number or not int(number[1]):
            raise PageFailed(f"Its 'file_page' is {page!r}. Count the pages within the file from 1.")
        picked["page"] = int(number[1])
    sides = [re.sub(r"\s(?=\d{3}\b)", "", own.get(key, "")) for key in _BOX_COLUMNS]
    if any(sides):
        # 1,234 and 1.234 are each a thousand and more in one country, and one and a bit in the next.
        if not all(re.fullmatch(r"-?\d{1,9}([.,](\d{1,2}|\d{4,}))?", side) for side in sides):
            raise PageFailed(f"Its box is {sides}. Give x, y, width and height in whole pixels, without separators.")
        picked["region"] = coordinates.region([float(side.replace(",", ".")) for side in sides])
    return picked
