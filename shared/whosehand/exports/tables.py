"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TextIO

from pydantic import BaseModel

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_HARMLESS = re.compile(r" *(-|[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?)")  # a signed number, or a dash alone


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], out: TextIO) -> None:
    """Write a table as RFC 4180 CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(out)
    writer.writerow(map(_field, header))
    writer.writerows(map(_field, row) for row in rows)


def as_text(value: object) -> str:
    """Write a cell's value: nothing for None, `true` and `false`, ISO 8601 for a time, JSON for a record."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, BaseModel):
        return value.model_dump_json(exclude_defaults=True)
    return str(value)


def _field(value: object) -> str:
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
