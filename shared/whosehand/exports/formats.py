"""Writes rows in the forms that catalogues take, a row at a time."""

import codecs
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TextIO, cast

from whosehand.errors import UsageError
from whosehand.exports import columns
from whosehand.exports.annotations import CONTEXT, write_annotations
from whosehand.exports.scribes import HandRow
from whosehand.exports.tables import write_csv
from whosehand.records.exported import EXPORTED_TYPES, Exported, Format
from whosehand.records.rows import Kind

if TYPE_CHECKING:
    from whosehand.exports.layout_files import Originals

__all__ = ["FORMATS", "OF_HANDS", "Format", "export"]


class FileType(NamedTuple):
    media_type: str
    suffix: str


FORMATS: dict[Format, FileType] = {
    "csv": FileType("text/csv; charset=utf-8", ".csv"),
    "xlsx": FileType("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ".xlsx"),
    "jsonl": FileType("application/jsonl", ".jsonl"),
    "iiif": FileType(f'application/ld+json;profile="{CONTEXT}"', ".json"),
    "tei": FileType("application/tei+xml", ".xml"),
    "page": FileType("application/zip", ".zip"),
    "alto": FileType("application/zip", ".zip"),
}


OF_HANDS: tuple[Format, ...] = "tei", "page", "alto"


def export(
    rows: Iterable[Exported],
    format: Format,
    out: BinaryIO,
    kind: Kind = "identify",
    originals: "Originals | None" = None,
) -> None:
    """Write the rows of a kind of job to `out`, which stays open and need not be seekable. They are read once.

    PAGE and ALTO need the `originals`.
    """
    if format in OF_HANDS and not issubclass(EXPORTED_TYPES[kind], HandRow):
        raise UsageError(f"{format.upper()} describes hands, and the rows of {kind} have none. Choose another format.")
    match format:
        case "jsonl":
            for row in rows:
                out.write(_line(row))
        case "iiif":
            write_annotations(rows, out, kind)
        case "tei":
            from whosehand.exports.tei import write_tei

            write_tei(cast(Iterable[HandRow], rows), out)
        case "page" | "alto" if originals:
            from whosehand.exports.layout_files import write_layouts

            write_layouts(cast(Iterable[HandRow], rows), format, originals, out)
        case "csv":
            with _table(rows, kind) as (header, cells):
                write_csv(header, cells, cast(TextIO, codecs.getwriter("utf-8")(out)))
        case "xlsx":
            from whosehand.exports.workbooks import write_xlsx  # openpyxl is slow to import

            with _table(rows, kind) as (header, cells):
                write_xlsx(header, cells, out, "attributions" if kind == "identify" else kind)
        case _:
            raise ValueError(f"{format!r} is not one of {', '.join(FORMATS)}")


def _line(row: Exported) -> bytes:
    return row.model_dump_json().encode() + b"\n"


@contextmanager
def _table(rows: Iterable[Exported], kind: Kind) -> Iterator[tuple[list[str], Iterator[list[object]]]]:
    """A header and its rows. Even the last row may bring a new column, so the rows wait on disk meanwhile."""
    seen: dict[str, str] = {}
    with tempfile.SpooledTemporaryFile(max_size=2**20) as spool:
        for row in rows:
            seen |= row.columns
            spool.write(_line(row))
        spool.seek(0)
        own = list(seen)
        read_back = (EXPORTED_TYPES[kind].model_validate_json(line) for line in spool)
        yield columns.header(own, kind), (columns.cells(row, own, kind) for row in read_back)
