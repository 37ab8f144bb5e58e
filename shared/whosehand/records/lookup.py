"""Looking things up: one page as it stands, and a choice among attributions."""

from contextlib import suppress
from datetime import UTC, date, datetime, time

from pydantic import Field, ValidationInfo, field_validator

from whosehand.records.base import Name, Record, Text
from whosehand.records.entries import Canvas, Region
from whosehand.records.rows import Attribution, Verdict


class RowFilter(Record):
    """The conditions that a row must all meet, as it stands once people's decisions are applied."""

    writer: Name | None = Field(default=None, description="The writer's present name, or a former one.")
    verdict: Verdict | None = None
    since: datetime | None = Field(default=None, description="The earliest `date`: a day or a time, by default in UTC.")
    until: datetime | None = Field(default=None, description="The latest `date`. A day counts to its end.")

    @field_validator("since", "until", mode="before")
    @classmethod
    def _as_time(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, str):
            value = _parsed(value.strip())
        if isinstance(value, datetime):
            return value if value.tzinfo else value.replace(tzinfo=UTC)
        if isinstance(value, date):
            return datetime.combine(value, time.max if info.field_name == "until" else time.min, UTC)
        return value

    def admits(self, row: Record) -> bool:
        """Tell whether a row meets the conditions. It must have the columns that they are about."""
        cells = vars(row)
        return (
            self.writer in (None, cells.get("writer"))
            and self.verdict in (None, cells.get("verdict"))
            and (self.since is None or cells["date"].replace(microsecond=0) >= self.since)
            and (self.until is None or cells["date"].replace(microsecond=0) <= self.until)
        )


class PageQuery(Record):
    """The name of one page."""

    name: Text = Field(description="Its id, source or key.")


class ArchivedPage(Record):
    """One page of an archive, and what stands for it. Its fields mean what an attribution's do."""

    id: str
    source: str
    page: int
    key: str
    checksum: str
    document: str | None = None
    region: Region | None = None
    canvas: Canvas | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    verdict: Verdict | None = None
    writer: str | None = None
    confidence: float | None = None
    hand: str | None = None
    hand_writer: str | None = None
    revision: str = ""
    attribution: Attribution | None = Field(
        default=None, description="Its latest, or its document's. None if neither `identify` nor a person has spoken."
    )


def _parsed(text: str) -> date:
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(text)
    raise ValueError("give a day or a time in ISO 8601, as 2026-03-31 or 2026-03-31T14:00:00Z; in a URL, + is %2B")
