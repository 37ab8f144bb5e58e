"""Works out, for an edition, whose hand each exported page is in, how surely, and by whose word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

from whosehand.records.exported import ExportedChange, ExportedMembership, ExportedPassage
from whosehand.records.rows import Attribution

HandRow = Attribution | ExportedMembership | ExportedChange | ExportedPassage
Certainty = Literal["unknown", "low", "medium", "high"]
_RISING: tuple[Certainty, ...] = ("unknown", "low", "medium", "high")
_HIGH, _MEDIUM = 0.99, 0.9


class Scribe(NamedTuple):
    """A hand, a writer, or a hand with its writer's name."""

    hand: str | None
    writer: str | None
    authority: str | None


class Claim(NamedTuple):
    """That a page is in some hand."""

    scribe: Scribe
    certainty: Certainty
    person: str | None
    """Who said so: None for the machine, and empty for a label that was enrolled."""


@dataclass
class HandSummary:
    """What is claimed of one hand, over all its pages."""

    number: int
    certainty: Certainty = "high"
    """That of its least certain page."""
    people: dict[str | None, None] = field(default_factory=dict)
    runs: list[list[tuple[int, str]]] = field(default_factory=list)
    """Its pages, each by number and name, in runs that no other writing interrupts."""

    def add(self, claim: Claim, page: tuple[int, str], *, starts_run: bool) -> None:
        self.certainty = min(self.certainty, claim.certainty, key=_RISING.index)
        self.people[claim.person] = None
        if starts_run and not (self.runs and self.runs[-1][-1] == page):
            self.runs.append([])
        if page not in self.runs[-1][-1:]:
            self.runs[-1].append(page)


def pages_of(row: HandRow) -> list[HandRow]:
    """Give a document's row once for each of its pooled pages, and any other row as it is."""
    if not isinstance(row, Attribution) or not row.pages:
        return [row]
    own = ("id", "source", "page", "key", "checksum", "region", "canvas")
    return [
        row.model_copy(
            update={name: getattr(page, name) for name in own} | {"columns": row.columns if page.key == row.key else {}}
        )
        for page in row.pages
    ]


def by_page(rows: Iterable[HandRow]) -> Iterator[list[HandRow]]:
    """Gather the rows of each page: its passages, or else the one row that answers for it."""
    page: list[HandRow] = []
    for row in chain.from_iterable(map(pages_of, rows)):
        if page and not _follows(row, page[-1]):
            yield page
            page = []
        page.append(row)
    if page:
        yield page


def _follows(row: HandRow, before: HandRow) -> bool:
    """Tell whether a row is a later passage of the same page as the one before it."""
    if not (isinstance(row, ExportedPassage) and isinstance(before, ExportedPassage)):
        return False
    same = all(getattr(row, name) == getattr(before, name) for name in ("id", "checksum", "page", "region"))
    return same and (row.passage or 0) > (before.passage or 0)


def claim_of(row: HandRow) -> Claim | None:
    """Read a row's claim, if it makes one. A page's attribution comes before the name of its hand."""
    person = (row.person or "") if row.decided_by == "person" else None
    if isinstance(row, ExportedMembership | ExportedChange):
        return _of_hand(Scribe(row.hand, row.writer, row.authority), person) if row.hand else None
    if row.writer:
        certainty = "high" if row.decided_by == "person" else _graded(row.confidence or 0)
        return Claim(Scribe(None, row.writer, row.authority), certainty, person)
    if isinstance(row, ExportedPassage):
        return _of_hand(Scribe(row.hand, None, None), None) if row.hand else None
    if row.hand and row.hand_writer in row.rejected:
        return Claim(Scribe(row.hand, None, None), "unknown", None)
    return _of_hand(Scribe(row.hand, row.hand_writer, row.hand_authority), row.hand_person) if row.hand else None


def _of_hand(scribe: Scribe, person: str | None) -> Claim:
    return Claim(scribe, "unknown" if person is None else "high", person)


def _graded(confidence: float) -> Certainty:
    return "high" if confidence >= _HIGH else "medium" if confidence >= _MEDIUM else "low"
