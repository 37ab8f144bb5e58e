"""Turns what a user names into scans, and accounts for every file that is passed over."""

import os
from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from whosehand.errors import UnusableInput
from whosehand.records.base import plain_name
from whosehand.records.entries import Entry, LeftOut
from whosehand.sources.connections import Connections
from whosehand.sources.folders.disk import printable
from whosehand.sources.scan_source import Gathered, ScanSource
from whosehand.sources.source_kinds import read_named

_LAY_OUT_KNOWN = (
    "Put each writer's pages in a subfolder with the writer's name and name the folder above them, "
    "or name a list with the columns 'file' and 'writer'."
)


def gather(sources: Sequence[str | os.PathLike[str]], *, known: bool = False) -> Gathered:
    """Find the scans in files, folders, lists, ZIP files, bags, METS, PAGE, ALTO, IIIF manifests and S3 prefixes.

    With `known`, every entry has a writer, and pages without one are left out. A source that cannot be used as a whole
    raises `UnusableInput`; a single page that cannot be used is an entry with a `failure`.
    """
    if not sources:
        raise UnusableInput("No scans were named. Name a file, a folder or a list.")
    found: list[ScanSource] = []
    left_out: list[LeftOut] = []
    with Connections() as connections:
        for source in sources:
            pages, others = _read(os.fspath(source), connections, known=known)
            found += pages
            left_out += others
        used = {page.entry.source for page in found}
        left_out = [file for file in dict.fromkeys(left_out) if file.source not in used]
        if known:
            left_out += [without_writer(page.entry) for page in found if not page.entry.writer]
            found = [page for page in found if page.entry.writer]
            if not found:
                raise UnusableInput(f"No page in {printable(os.fspath(sources[0]))} has a writer. {_LAY_OUT_KNOWN}")
        check_ids(found)
        return Gathered([_with_plain_writer(page) for page in found], left_out, connections.pop_all())


def _read(name: str, connections: Connections, *, known: bool) -> tuple[list[ScanSource], list[LeftOut]]:
    try:
        outcomes = list(read_named(name, connections, known=known))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnusableInput(f"{printable(name)} gives an unusable {fault['loc'][0]}. {fault['msg']}.") from error
    found = [outcome for outcome in outcomes if isinstance(outcome, ScanSource)]
    left_out = [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]
    if not found:
        example = "".join(f" {file.source} was left out: {file.reason}" for file in left_out[:3])
        raise UnusableInput(f"{printable(name)} holds no scans.{example} Name a place with images or PDF files.")
    return found, left_out


def without_writer(entry: Entry) -> LeftOut:
    page = f"The page {entry.id}" if entry.id else "It"
    reason = f"{page} has no writer: no subfolder, row or tag names one. {entry.failure or ''}"
    return LeftOut(source=entry.source, reason=reason.strip())


def _with_plain_writer(page: ScanSource) -> ScanSource:
    writer = plain_name(page.entry.writer or "")
    if not writer or writer == page.entry.writer:
        return page
    return replace(page, entry=page.entry.model_copy(update={"writer": writer}))


def check_ids(found: list[ScanSource]) -> None:
    first: dict[str, Entry] = {}
    for entry in (page.entry for page in found):
        other = first.setdefault(entry.id, entry) if entry.id else entry
        if (other.source, other.page, other.region) != (entry.source, entry.page, entry.region):
            raise UnusableInput(
                f"The id {entry.id!r} stands for different pages, in {other.source} and {entry.source}. Give each "
                "row its own id; a shelfmark that several pages share belongs in the column 'document'."
            )
