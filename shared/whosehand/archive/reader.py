"""Reads an archive a screenful at a time, as the review pages show it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from whosehand.catalogue import (
    browsing,
    decisions,
    hands,
    job_rows,
    jobs,
    members,
    pages,
    passages,
    references,
    signatures,
    standing,
    writers,
)
from whosehand.catalogue.browsing import PageFilter, PageSummary
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.job_rows import StoredRow
from whosehand.curation.overlay import apply_decisions, by_people_alone
from whosehand.methods.registry import METHODS
from whosehand.records.decisions import Decision
from whosehand.records.entries import Entry
from whosehand.records.inventory import Hand, Writer
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution, Passage
from whosehand.standing.pages import Standing

__all__ = [
    "ArchiveReader",
    "DecisionSummary",
    "PageDetails",
    "PageFilter",
    "PageInDocument",
    "PageSummary",
    "StoredRow",
]


class DecisionSummary(NamedTuple):
    """A decision, with the id of the one page that it is about."""

    decision: Decision
    page: str | None
    hand_exists: bool
    """Whether it is about a hand that is still there to be opened."""
    together: int
    """How many decisions were made in one go with it, itself included."""


class PageDetails(NamedTuple):
    """All that is shown about one page."""

    summary: PageSummary
    row: Attribution | None
    """Its attribution, with decisions applied."""
    subject: str
    """The key that decisions are made on. It is that of the page, unless a method answered only for its document."""
    was_read: bool
    standing: list[DecisionSummary]
    """The decisions in force, newest first."""
    said: Standing
    """What those, and any enrolment, come to."""


class PageInDocument(NamedTuple):
    """A page of a document, with what the machine makes of it alone and what people have said."""

    summary: PageSummary
    said: Standing
    was_read: bool
    has_writing: bool
    """False only if it failed or was found to have too little."""
    writer: str | None
    """By a person's word, or else by the machine's."""
    nearest: str | None
    confidence: float | None


class ArchiveReader:
    """The queries behind the review pages. None changes anything, and a list loads no more than the part asked for."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._connect = catalogue.reading

    def count_pages(self, page_filter: PageFilter) -> int:
        with self._connect() as connection:
            return page_filter.count(connection)

    def page_keys(self, page_filter: PageFilter, limit: int | None = None, offset: int = 0) -> list[str]:
        """List the pages that pass a filter, in the order of their ids."""
        with self._connect() as connection:
            return page_filter.keys(connection, limit, offset)

    def entries(self, keys: Sequence[str]) -> list[Entry]:
        """Give the entries of those pages that exist, in the order asked for."""
        with self._connect() as connection:
            found = pages.entries(connection, keys)
        return [found[key] for key in keys if key in found]

    def summary(self, key: str) -> PageSummary:
        """Summarise one page. Raises `NotFound` if there is none with this key."""
        with self._connect() as connection:
            return browsing.summary(connection, key)

    def summaries(self, keys: Sequence[str]) -> list[PageSummary]:
        """Summarise those pages that exist, in the order asked for, with decisions applied."""
        with self._connect() as connection:
            found = browsing.summaries(connection, keys)
            answers = {key: summary.answer for key, summary in found.items() if summary.answer}
            decided = dict(zip(answers, apply_decisions(connection, list(answers.values())), strict=True))
            decided |= {row.key or "": row for row in by_people_alone(connection, found.keys() - answers.keys())}
            named = decisions.on_volume_pages(connection, found)
        return [
            found[key]._replace(answer=decided.get(key), volume_naming=named.get(key)) for key in keys if key in found
        ]

    def page_details(self, key: str, job_id: str | None = None) -> PageDetails:
        """Describe a page with its answer from one job, or else its latest."""
        with self._connect() as connection:
            summary = browsing.summary(connection, key)
            summary = summary._replace(volume_naming=decisions.on_volume_pages(connection, [key]).get(key))
            found = job_rows.for_page(connection, key, job_id)
            row = apply_decisions(connection, [found[1]])[0] if found else None
            subject = row.key if row and row.key and not row.pages and not summary.writer else key
            said = standing.of_page(connection, subject)
            return PageDetails(
                summary,
                row,
                subject,
                browsing.was_read(connection, key),
                _summarised(connection, said.decisions[::-1]),
                said,
            )

    def on_same_page(self, entry: Entry, limit: int) -> list[PageSummary]:
        """Summarise what is stored of an entry's page: the whole page first, if it is there, and then boxes."""
        with self._connect() as connection:
            keys = browsing.on_same_page(connection, entry, limit)
        return self.summaries(keys)

    def passages(self, key: str, job_id: str | None = None) -> list[Passage]:
        """Give a page's passages as one job found them, or else the newest that did, with decisions applied."""
        with self._connect() as connection:
            return apply_decisions(connection, passages.of_page(connection, key, job_id))

    def pages_before_in_document(self, key: str) -> int:
        with self._connect() as connection:
            return browsing.pages_before_in_document(connection, key)

    def in_document(self, keys: Sequence[str], row: Attribution | None) -> list[PageInDocument]:
        """Describe some pages of a document. Those that `row` pooled get their answers from it, not their latest."""
        summaries, described = self.summaries(keys), []
        with self._connect() as connection:
            said = standing.of_pages(connection, keys)
            for summary in summaries:
                key, answer = summary.key, summary.answer
                pooled = [*(row.pages if row else ()), *(answer.pages if answer else ())]
                alone = next((page for page in pooled if page.key == key), answer)
                writer, nearest, chance = (alone.writer, alone.nearest, alone.confidence) if alone else (None,) * 3
                writer = said[key].writer or (None if writer in said[key].rejections else writer)
                was_read = browsing.was_read(connection, key)
                has_writing = bool(nearest) or (was_read and not signatures.why_unusable(connection, key))
                described.append(PageInDocument(summary, said[key], was_read, has_writing, writer, nearest, chance))
        return described

    def answer(self, key: str, job_id: str | None = None) -> tuple[int, Attribution] | None:
        """Find the position and row that answer for a page, in one job or else the latest, with decisions applied."""
        with self._connect() as connection:
            found = job_rows.for_page(connection, key, job_id)
            return found and (found[0], apply_decisions(connection, [found[1]])[0])

    def queue_length(self, most: int) -> int:
        """Count the pages that wait for a person, no further than `most`."""
        with self._connect() as connection:
            return browsing.queue_length(connection, most)

    def next_in_queue(
        self, beside: str | None = None, *, backwards: bool = False, holder: str = "", by_document: bool = False
    ) -> str | None:
        """Find the most doubtful page that waits and no other holder has open, or the next such to `beside`."""
        with self._connect() as connection:
            return browsing.next_in_queue(
                connection, beside, backwards=backwards, holder=holder, by_document=by_document
            )

    def has_references(self) -> bool:
        with self._connect() as connection:
            return references.exist(connection)

    def writers(self, limit: int, offset: int = 0, search: str = "") -> list[Writer]:
        """List writers by name, or only those whose names hold `search`."""
        with self._connect() as connection:
            return writers.listed(connection, limit, offset, search, unenrolled=True)

    def writer(self, name: str) -> Writer | None:
        with self._connect() as connection:
            return writers.get(connection, name)

    def hands(self, limit: int, offset: int = 0, search: str = "") -> list[Hand]:
        """List hands, largest first, or only those whose number is `search` or whose writer's name holds it."""
        with self._connect() as connection:
            return hands.listed(connection, limit, offset, search)

    def count_hands(self, search: str = "") -> int:
        with self._connect() as connection:
            return hands.count(connection, search)

    def hand(self, name: str) -> Hand:
        with self._connect() as connection:
            return hands.get(connection, name)

    def decisions(self, limit: int, before: int | None = None) -> list[DecisionSummary]:
        """List decisions, newest first."""
        with self._connect() as connection:
            return _summarised(connection, decisions.latest(connection, limit, before))

    def last_decision_on_a_page(self, person: str) -> DecisionSummary | None:
        """Find a person's latest standing decision on a page, however many others have decided since."""
        with self._connect() as connection:
            found = decisions.last_on_a_page(connection, person)
            return _summarised(connection, [found])[0] if found else None

    def job(self, job_id: str) -> Job:
        """Give a job without its long lists of unused pages and left-out files."""
        with self._connect() as connection:
            return jobs.get(connection, job_id, lists=False)

    def first_page_ids(self, listed: Sequence[Job]) -> dict[str, str]:
        """Give the id of each job's first page, by which a person can tell jobs apart."""
        with self._connect() as connection:
            return job_rows.first_page_ids(connection, listed)

    def job_entries(self, job_id: str) -> list[Entry]:
        """List the pages that a job asked about."""
        with self._connect() as connection:
            return [member.entry for member in members.of_job(connection, job_id) if not member.known]

    def rows(self, job: Job, limit: int, offset: int = 0, verdict: str | None = None) -> list[StoredRow]:
        """List some of a job's rows, or of those that now stand under one verdict, with decisions applied.

        An id that the pages of one file may share is given with its page number.
        """
        with self._connect() as connection:
            return _as_shown(connection, job, job_rows.listed(connection, job, limit, offset, verdict))

    def outcomes(self, job: Job) -> dict[str, int]:
        """Count a job's pages by outcome. Those of `identify` are counted as they stand after people's decisions."""
        if job.kind != "identify":
            return job.account
        with self._connect() as connection:
            return job_rows.count_standing(connection, job)

    def count_rows(self, job: Job) -> int:
        with self._connect() as connection:
            return job_rows.count(connection, job)

    def end_position(self, job: Job) -> int:
        """Give the position after a job's last row."""
        with self._connect() as connection:
            return job_rows.end_position(connection, job)

    def runs_of_hand(self, job: Job, span: range) -> list[StoredRow]:
        """List, among some positions of a volume, the first row that has a hand and those at which it changes."""
        with self._connect() as connection:
            if (first := job_rows.first_with_a_hand(connection, job, span)) is None:
                return []
            later = range(first.position + 1, span.stop)
            changes = job_rows.listed(connection, job, len(span), verdict="change", span=later)
            return _as_shown(connection, job, [first, *changes])


def _as_shown(connection: Connection, job: Job, found: Sequence[StoredRow]) -> list[StoredRow]:
    known = browsing.summaries(connection, (key for each in found for key in (each.key, each.other_key) if key))
    shown, by_document = [], job.options.by == "document" or METHODS[job.options.method].per_document
    for stored, row in zip(found, apply_decisions(connection, [each.row for each in found]), strict=True):
        is_document = by_document and isinstance(row, Attribution) and row.document
        names = {
            field: known[key].told_apart(getattr(row, field))
            for field, key in (("id", stored.key), ("match_id", stored.other_key))
            if key in known and getattr(row, field, None) and not is_document
        }
        shown.append(stored._replace(row=row.model_copy(update=names)))
    return shown


def _summarised(connection: Connection, found: Sequence[Decision]) -> list[DecisionSummary]:
    keys = [None if decision.hands or not decision.pages else decision.pages[0] for decision in found]
    names = {key: summary.name for key, summary in browsing.summaries(connection, filter(None, keys)).items()}
    existing = hands.existing(connection, {decision.hands[0] for decision in found if decision.hands})
    together = decisions.made_together(connection, [decision.id for decision in found])
    return [
        DecisionSummary(
            decision, names.get(key or ""), not existing.isdisjoint(decision.hands[:1]), len(together[decision.id])
        )
        for decision, key in zip(found, keys, strict=True)
    ]
