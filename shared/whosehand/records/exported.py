"""The rows of jobs as they are exported: each with its provenance and the user's columns."""

from datetime import datetime
from typing import Literal

from whosehand.records.base import Record
from whosehand.records.entries import Canvas, Region
from whosehand.records.rows import Attribution, Change, Kind, Match, Membership, Passage, Place, Stored

Format = Literal["csv", "xlsx", "jsonl", "iiif", "tei", "page", "alto"]


class Provenance(Record):
    """What an export adds to a row that is no attribution. The fields mean what they do there."""

    document: str | None = None
    region: Region | None = None
    canvas: Canvas | None = None
    checksum: str | None = None
    method: str
    model: str
    date: datetime
    decided_by: Literal["machine", "person"] = "machine"
    """`person` if someone has named, merged or split the page's hand."""
    person: str | None = None
    job: str
    authority: str | None = None
    decision_note: str | None = None
    columns: dict[str, str] = {}  # noqa: RUF012


class ExportedMembership(Provenance, Membership):
    """A row of `group`."""


class ExportedChange(Provenance, Change):
    """A row of `changes`."""


class ExportedPassage(Provenance, Passage):
    """A row of `passages`."""

    date: datetime


class ExportedPlace(Provenance, Place):
    """A row of `find`."""


class ExportedStored(Provenance, Stored):
    """A row of `enrol` or `add`."""


class ExportedMatch(Provenance, Match):
    """A row of `similar`."""


Exported = (
    Attribution | ExportedMembership | ExportedChange | ExportedPassage | ExportedPlace | ExportedStored | ExportedMatch
)

EXPORTED_TYPES: dict[Kind, type[Exported]] = {
    "identify": Attribution,
    "enrol": ExportedStored,
    "group": ExportedMembership,
    "changes": ExportedChange,
    "passages": ExportedPassage,
    "find": ExportedPlace,
    "similar": ExportedMatch,
    "add": ExportedStored,
}
"""The record in which each kind of job that has a row for every page is exported."""
