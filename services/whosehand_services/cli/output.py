"""Results on stdout, as a table, CSV or JSON; messages on stderr."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from whosehand.records.base import Record

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_COLOURS = {"identified": "green", "unknown": "yellow", "failed": "red", "crashed": "red"}


def say(message: str) -> None:
    """Print a message on stderr, without its control characters."""
    click.echo(_CONTROL.sub(" ", message), err=True)


def show(rows: Iterable[Record], columns: Sequence[str], format: str) -> None:
    """Print rows on stdout. JSON has every field of the rows; the table and CSV have `columns`."""
    if format == "table":
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        _table(columns, [[_cell(getattr(row, name)) for name in columns] for row in rows])
        return
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    if format == "csv":
        from whosehand.exports.tables import write_csv

        write_csv(columns, ([_plain(getattr(row, name)) for name in columns] for row in rows), sys.stdout)
        return
    sys.stdout.write("[")
    for index, row in enumerate(rows):
        sys.stdout.write(f"{',' if index else ''}\n{row.model_dump_json()}")
    sys.stdout.write("\n]\n")


def _plain(value: object) -> object:
    from whosehand.records.entries import Region

    if isinstance(value, Region):
        return f"{value.x:.0f},{value.y:.0f},{value.width:.0f},{value.height:.0f}"
    if isinstance(value, dict):
        return ", ".join(f"{count} {name}" for name, count in value.items())
    return "; ".join(value) if isinstance(value, tuple) else value


def _cell(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) <= 1 else f"{value:,.1f}"
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    return _CONTROL.sub(" ", str(_plain(value))).replace("\n", " ")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table. Nothing is cut short, and columns that tell nothing are left out."""
    from rich.cells import cell_len

    if not rows:
        return
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    for prefix in ("", "match_"):
        ids, sources = columns.get(f"{prefix}id", ()), columns.get(f"{prefix}source", ())
        if ids and all(name.startswith(source) for name, source in zip(ids, sources, strict=False)):
            columns.pop(f"{prefix}source", None)
        if set(columns.get(f"{prefix}page", ())) <= {"1", ""}:
            columns.pop(f"{prefix}page", None)
    shown = [(name, *cells) for name, cells in columns.items() if any(cells)]
    widths = [max(map(cell_len, column)) for column in shown]
    for number, line in enumerate(zip(*shown, strict=True)):
        styled = (
            click.style(cell, bold=number == 0, fg=_COLOURS.get(cell) if column[0] in ("verdict", "state") else None)
            + " " * (width - cell_len(cell))
            for cell, width, column in zip(line[:-1], widths, shown, strict=False)
        )
        click.echo("  ".join([*styled, click.style(line[-1], bold=True) if number == 0 else line[-1]]).rstrip())
