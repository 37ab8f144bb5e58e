"""A volume as a strip: its runs of pages, each in one hand."""

from dataclasses import dataclass
from itertools import pairwise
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
    """Positions `start` up to `stop`. The first of them that has writing is `first`, and has the row `row`."""

    row: Change
    first: int
    start: int
    stop: int

    @property
    def hand(self) -> str:
        return self.row.hand or ""

    @property
    def change(self) -> str | None:
        """The id of the page at which the hand changed, if it did."""
        return self.row.id if self.row.change else None

    @property
    def part(self) -> int:
        """The contact sheet on which its writing starts."""
        return self.first // contact_sheets.SIZE + 1


@dataclass(frozen=True)
class Strip:
    """A stretch of a volume, as its runs."""

    start: int
    stop: int
    length: int
    """That of the whole volume."""
    runs: list[Run]

    @property
    def is_whole(self) -> bool:
        return self.stop - self.start == self.length

    @staticmethod
    def colour(hand: str) -> int:
        return max(0, ascii_uppercase.find(hand[-1])) % _COLOURS


def strip_of(job: Job, position: int) -> Strip | None:
    """Build the stretch that holds a position. Only the rows at which the hand changes are read."""
    if not job.account.get("read"):
        return None
    length, start = reader().end_position(job), position - position % _LONGEST
    stop = min(start + _LONGEST, length)
    if not (lines := reader().runs_of_hand(job, range(start, stop))):
        return None
    edges = [start, *(line.position for line in lines[1:]), stop]
    runs = [
        Run(cast(Change, line.row), line.position, *span) for line, span in zip(lines, pairwise(edges), strict=True)
    ]
    return Strip(start, stop, length, runs)
