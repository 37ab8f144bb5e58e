"""A volume as a strip: its runs of pages, each in one hand."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import cast

from whosehand.records.jobs import Job
from whosehand.records.rows import Change
from whosehand_services.access import reader
from whosehand_services.review import contact_sheets

_LONGEST = 20 * contact_sheets.SIZE  # pages: in a longer strip a short run would not be seen
_COLOURS = 8


@dataclass(frozen=True)
class Run:
    """Positions `start` up to `stop`, and the id of the page at which the hand changed."""

    hand: str
    start: int
    stop: int
    change: str | None

    @property
    def part(self) -> int:
        """The contact sheet on which it starts."""
        return self.start // contact_sheets.SIZE + 1


@dataclass(frozen=True)
class Strip:
    """A stretch of a volume, as its runs."""

    start: int
    stop: int
    length: int
    """That of the whole volume."""
    runs: list[Run]

    @staticmethod
    def colour(hand: str) -> int:
        return max(0, ascii_uppercase.find(hand[-1])) % _COLOURS


def strip_of(job: Job, position: int) -> Strip | None:
    """Build the stretch that holds a position. Only the rows at which the hand changes are read."""
    if not job.account.get("read"):
        return None
    length, start = reader().end_position(job), position - position % _LONGEST
    stop = min(start + _LONGEST, length)
    opening, changes = reader().changes_of_hand(job, range(start, stop))
    starts: dict[int, tuple[str, str | None]] = {start: (opening or "", None)}
    for line in changes:
        row = cast(Change, line.row)
        starts[line.position] = row.hand or "", row.id
    stops = [*list(starts)[1:], stop]
    runs = [Run(hand, at, end, change) for (at, (hand, change)), end in zip(starts.items(), stops, strict=True)]
    return Strip(start, stop, length, runs)
