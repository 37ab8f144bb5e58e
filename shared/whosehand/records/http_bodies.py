"""The bodies of HTTP requests and responses that are not records of their own."""

from typing import Generic, TypeVar

from pydantic import Field

from whosehand.records.base import Checksum, Name, Record, Text
from whosehand.records.rows import Kind
from whosehand.settings import KEPT_DAYS, MAX_JOB_ENTRIES

T = TypeVar("T")


class Listing(Record, Generic[T]):
    """Some items. For a job's rows, `next` is the `after` that fetches more."""

    items: list[T]
    next: int | None = None


class Rows(Listing[T], Generic[T]):
    """Some of a job's rows, whose type depends on its kind."""

    kind: Kind


class Checksums(Record):
    """Scans, by SHA-256."""

    checksums: tuple[Checksum, ...] = Field(max_length=MAX_JOB_ENTRIES)


class StoredScan(Record):
    """A scan that is stored and catalogued."""

    checksum: Checksum


class RemovalRequest(Record):
    """Pages to erase."""

    names: tuple[Text, ...] = Field(min_length=1, max_length=MAX_JOB_ENTRIES, description="Ids, sources or keys.")


class CheckRequest(Record):
    """How to audit the store."""

    deep: bool = False
    tidy: bool = False


class JobPruning(Record):
    """Which jobs to drop, if nothing rests on them."""

    older_than: float = Field(default=KEPT_DAYS, ge=0, le=1e6, description="The least number of days since one ended.")
    dry_run: bool = Field(default=False, description="Only list them.")


class UndoRequest(Record):
    """Who sets a decision aside."""

    person: Name


class ProblemDetails(Record):
    """An error, as `application/problem+json` (RFC 9457)."""

    type: str
    title: str
    status: int
    detail: str
