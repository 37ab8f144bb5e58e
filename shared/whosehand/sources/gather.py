"""Turns what a user names into scans."""

import csv
import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from natsort import natsorted

from whosehand.errors import UnusableInput
from whosehand.records.entries import Entry, LeftOut
from whosehand.sources.found import Found, Gathered

_SUFFIXES = {".tif", ".tiff", ".jpg", ".jpeg", ".png", ".jp2", ".webp", ".pdf"}


def gather(sources: Sequence[str | os.PathLike[str]], *, known: bool = False) -> Gathered:
    """Find the scans in files, folders and lists. With `known`, every entry has a writer."""
    found, left_out = [], []
    for source in map(Path, sources):
        if not source.exists():
            raise UnusableInput(f"{source} does not exist. Check the spelling.")
        if source.is_dir():
            for path in natsorted(path for path in source.rglob("*") if path.is_file()):
                parts = path.relative_to(source).parts
                if path.suffix.lower() not in _SUFFIXES or path.name.startswith("."):
                    left_out.append(LeftOut(source=str(path), reason="not an image"))
                else:
                    found.append(_found(path, writer=parts[0] if known and len(parts) > 1 else None))
        elif source.suffix.lower() == ".csv":
            with source.open(encoding="utf-8-sig", newline="") as text:
                for row in csv.DictReader(text):
                    path = source.parent / row.pop("file")
                    own = {name: row.pop(name, None) or None for name in ("id", "writer", "document", "word")}
                    found.append(_found(path, **own, columns=row))
        else:
            found.append(_found(source))
    if known:
        left_out += [LeftOut(source=f.entry.source, reason="no writer") for f in found if not f.entry.writer]
        found = [f for f in found if f.entry.writer]
    if not found:
        raise UnusableInput("No scans were found.")
    return Gathered(found, left_out)


def _found(path: Path, **fields: Any) -> Found:
    return Found(Entry(source=str(path), **fields), path, lambda: nullcontext(path))
