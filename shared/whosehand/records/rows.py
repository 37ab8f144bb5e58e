"""The rows that jobs answer with. A row's fields are its columns."""

from datetime import datetime
from string import ascii_uppercase
from typing import Any, Literal

from whosehand.records.base import Record
from whosehand.records.entries import Canvas, Region

Verdict = Literal["identified", "unknown", "too_little_writing", "failed"]


class PageRow(Record):
    """The columns that name a page, and say how it lies."""

    id: str
    source: str
    page: int
    turned: int | None = None
    """If the writing does not stand upright in the scan: by how many degrees clockwise it was turned to be read."""


class Candidate(Record):
    """A writer who came close, and the key of their best-matching reference."""

    writer: str
    score: float
    reference: str


DISAGREEMENT = "Its pages disagree."
"""Starts the reason of a document whose pages are by different writers."""


class DocumentPage(PageRow):
    """One page that was pooled with others, and what the machine makes of it alone."""

    key: str
    checksum: str | None = None
    region: Region | None = None
    canvas: Canvas | None = None
    writer: str | None = None
    nearest: str | None = None
    confidence: float | None = None


class Attribution(PageRow):
    """Who wrote one page or one document, and what that answer rests on."""

    verdict: Verdict
    writer: str | None = None
    nearest: str | None = None
    confidence: float | None = None
    reason: str = ""
    candidates: tuple[Candidate, ...] = ()
    key: str | None = None
    """The archive's own name for the page: the same for the same bytes, page and region."""
    checksum: str | None = None
    document: str | None = None
    region: Region | None = None
    canvas: Canvas | None = None
    columns: dict[str, str] = {}  # noqa: RUF012
    job: str
    method: str
    model: str
    references: str
    """A digest of the references that the page was compared with, and of their writers."""
    date: datetime
    decided_by: Literal["machine", "person"] = "machine"
    person: str | None = None
    decision_note: str | None = None
    authority: str | None = None
    """The address of the writer's record in an authority file."""
    is_reference: bool = False
    """The page is itself a reference, so `writer` is its label."""
    rejected: tuple[str, ...] = ()
    """The writers who, by a person's word, did not write it."""
    outdated: bool = False
    """The machine's answer rested on a reference that has since been withdrawn, relabelled or removed."""
    revision: str = ""
    """Changes with each decision on the page, and with its label. A decision may give it as `seen`."""
    hand: str | None = None
    """The page's hand from `group`, or that in its volume, as in `Hand A of JOB`."""
    hand_writer: str | None = None
    """The name that a person gave to that hand. It is no attribution of the page."""
    hand_authority: str | None = None
    hand_person: str | None = None
    """Who named, merged or split the hand."""
    pages: tuple[DocumentPage, ...] = ()
    """With `by="document"`, the pages with writing, if there are several."""

    @property
    def page_keys(self) -> list[str]:
        """The keys of its pooled pages, or else its own, if it has one."""
        return [page.key for page in self.pages] or ([self.key] if self.key else [])

    @property
    def is_document(self) -> bool:
        """Whether it answers for a document rather than for a page."""
        return self.id == self.document


class Stored(PageRow):
    """What became of a page sent to `enrol` or `add`."""

    verdict: Literal["enrolled", "added", "too_little_writing", "failed"]
    reason: str = ""
    key: str | None = None


class Match(PageRow):
    """One look-alike of a page. A page that has none gets one row with only a `reason`."""

    rank: int | None = None
    match_id: str | None = None
    match_source: str | None = None
    match_page: int | None = None
    score: float | None = None
    reason: str = ""


class Membership(PageRow):
    """The hand that a page belongs to; none for a page that is blank or failed."""

    hand: str | None = None
    writer: str | None = None
    reason: str = ""
    key: str | None = None


class Change(PageRow):
    """The hand of one page in an ordered volume."""

    hand: str | None = None
    change: bool = False
    confidence: float | None = None
    """Where the hand changes, the probability that the writer does."""
    second_hand: Region | None = None
    """The box of the page's fullest passage in another hand."""
    change_at: Region | None = None
    """If one run ends on this page and the next begins, the box of the later hand's writing."""
    shared_with: str | None = None
    """Then, the hand of the other run, which wrote `second_hand`."""
    reason: str = ""
    key: str | None = None
    writer: str | None = None
    """The name that a person gave to the hand."""


class BoxedRow(PageRow):
    """A row about one passage of a page."""

    passage: int | None = None
    """Its number on the page. Passage 1 holds the most writing."""
    x: int | None = None
    y: int | None = None
    width: int | None = None
    height: int | None = None
    """Its box, in pixels of the upright, full-size scan."""
    box: Region | None = None
    """The same, with the size of the page."""


class Passage(BoxedRow):
    """A stretch of one hand on one page. A blank or failed page has one row, without a number or a box.

    The fields from `verdict` on mean what an attribution's do. Without references or a decision, there is no verdict.
    """

    hand: str | None = None
    """It holds across the pages of the job."""
    verdict: Verdict | None = None
    writer: str | None = None
    nearest: str | None = None
    confidence: float | None = None
    reason: str = ""
    candidates: tuple[Candidate, ...] = ()
    key: str | None = None
    """For passage 1 that of the page, and for any other that of the region which it becomes when it is decided on."""
    job: str = ""
    references: str = ""
    date: datetime | None = None
    """When a person decided, if one did."""
    decided_by: Literal["machine", "person"] = "machine"
    person: str | None = None
    decision_note: str | None = None
    authority: str | None = None
    is_reference: bool = False
    rejected: tuple[str, ...] = ()
    outdated: bool = False
    revision: str = ""


class Place(BoxedRow):
    """A passage that `find` has found. If the job ends early, each page of the sample has a row with a `reason`."""

    rank: int | None = None
    score: float | None = None
    """How like the sample its writing is, from -1 to 1. It is no probability."""
    reason: str = ""
    key: str | None = None
    """The page's."""


def box_columns(box: Region | None) -> dict[str, Any]:
    """Give the fields of a `BoxedRow` that hold its box."""
    return {name: int(getattr(box, name)) for name in ("x", "y", "width", "height")} | {"box": box} if box else {}


def lettered_hand(number: int) -> str:
    """Name a hand of one job by its number from 0: Hand A to Hand Z, then Hand AA, Hand AB and so on."""
    quotient, remainder = divmod(number, 26)
    return (lettered_hand(quotient - 1) if quotient else "Hand ") + ascii_uppercase[remainder]


class Comparison(Record):
    """How strongly two pages speak for one writer."""

    verdict: Literal["same", "different", "inconclusive", "too_little_writing", "failed"]
    likelihood_ratio: float | None = None
    statement: str


class Figure(Record):
    """One measured share, with its 95% interval and the number of pages behind it."""

    protocol: str
    figure: str
    value: float
    low: float | None = None
    high: float | None = None
    pages: int


class Finding(Record):
    """Something among the references that a person should look at."""

    kind: Literal["doubtful_label", "same_writer", "duplicate"]
    id: str
    writer: str | None = None
    other_id: str | None = None
    other_writer: str | None = None
    statement: str


class Remark(Record):
    """A line in the report on a dry run, or on the files that a job did not use."""

    finding: str
    source: str = ""
    detail: str


class WordChance(Record):
    """The probability, among the known writers, that one of them wrote a word."""

    word: str
    writer: str
    probability: float


Kind = Literal[
    "identify", "enrol", "group", "changes", "passages", "similar", "find", "add", "compare", "evaluate", "audit"
]
"""The kinds of job. Each has a module of its name in `whosehand.questions`."""
Row = Attribution | Stored | Match | Membership | Change | Passage | Place | Comparison | Figure | Finding

ROW_TYPES: dict[Kind, type[Row]] = {
    "identify": Attribution,
    "enrol": Stored,
    "group": Membership,
    "changes": Change,
    "passages": Passage,
    "similar": Match,
    "find": Place,
    "add": Stored,
    "compare": Comparison,
    "evaluate": Figure,
    "audit": Finding,
}
"""The record in which each kind's rows are stored and sent. The Submit form offers the kinds in this order."""
