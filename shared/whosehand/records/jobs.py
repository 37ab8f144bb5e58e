"""A job: what is asked, and how far the answer has come."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from whosehand.records.base import Record, Text
from whosehand.records.entries import Entry, LayoutFile, LeftOut
from whosehand.records.rows import ROW_TYPES, Kind, PageRow, Stored
from whosehand.settings import MAX_JOB_ENTRIES

MethodName = Literal["strokes", "patterns", "words"]
State = Literal["running", "done", "cancelled", "failed", "crashed"]
"""A job has failed if its input as a whole was of no use, and crashed if the fault was ours."""
NO_REFERENCES = "There are no references to compare with. Give --known KNOWN, or `whosehand enrol` some."
NO_SUCH_SOURCE = "{} does not exist, as a file or as a stored page. Check the path or the id."


class Options(Record):
    """How a job works, as in `Options(method="words", first_words=20)`. The defaults need no tuning."""

    method: MethodName = "strokes"
    variant: Literal["best", "paper"] = Field(default="best", description="patterns: the reading of the paper.")
    features: Literal["fused", "opening", "closing", "erosion", "curvature"] = Field(
        default="fused", description="words: the feature set."
    )
    # Stored jobs may hold up to 1,000 and must still open, so the method's own limit is checked on submission.
    first_words: int = Field(
        default=10, ge=1, le=1_000, description="words: how many to take from an unmarked page, at most 500."
    )
    batch_size: int | None = Field(
        default=None, ge=1, le=1_000_000, description="Components or words per task. It never changes a result."
    )
    by: Literal["page", "document"] = Field(default="page", description="identify: what one row answers for.")
    top: int = Field(default=10, ge=1, le=1_000_000, description="similar: matches per page. find: places in all.")
    rerank: bool = Field(default=True, description="similar: let a page's close neighbours speak for it.")
    writer: Text = Field(default="", description="find: the writer whose references are the sample.")
    new_writer: bool = Field(
        default=False, description="Enrol a name that differs from another only in case, accents or spacing."
    )


class Request(Record):
    """A job to be done. Without scans, it is done on the pages that the archive holds."""

    kind: Kind
    scans: tuple[Entry, ...] = Field(default=(), max_length=MAX_JOB_ENTRIES)
    known: tuple[Entry, ...] = Field(
        default=(),
        max_length=MAX_JOB_ENTRIES,
        description="identify and passages: enrol these, and compare with them alone rather than with all references.",
    )
    among: tuple[Entry, ...] = Field(
        default=(), max_length=MAX_JOB_ENTRIES, description="find: search these rather than all the archive's pages."
    )
    stored: tuple[Text, ...] = Field(
        default=(),
        max_length=2,
        description="compare and find: stored pages in place of scans, each by its id, source or key.",
    )
    layouts: tuple[LayoutFile, ...] = Field(
        default=(), max_length=4 * MAX_JOB_ENTRIES, description="The PAGE and ALTO files that describe the scans."
    )
    options: Options = Options()
    left_out: tuple[LeftOut, ...] = ()

    @model_validator(mode="after")
    def _names_stored_scans(self) -> Self:
        for entry in (*self.scans, *self.known, *self.among):
            if entry.checksum is None and not entry.failure:
                raise ValueError(f"{entry.source} has no checksum: store the scan first")
            entry.check_limits()
        if strays := {file.scan for file in self.layouts} - {
            e.checksum for e in (*self.scans, *self.known, *self.among)
        }:
            raise ValueError(f"a layout file describes {min(strays)}, which is no scan of this job")
        return self


class Job(Record):
    """One submitted batch."""

    id: str
    kind: Kind
    options: Options
    model: str | None = Field(default=None, description="The model that it is done with, once a worker has begun.")
    state: State
    created: datetime
    finished: datetime | None = None
    total: int = Field(description="Pages to read, references included. It grows as multi-page scans are opened.")
    done: int = Field(description="Pages read so far.")
    account: dict[str, int] = Field(default={}, description="Once it has ended: its pages, counted by outcome.")
    error: str | None = Field(default=None, description="Why the job as a whole failed.")
    unused: tuple[Stored, ...] = Field(default=(), description="Pages with no row of their own that were of no use.")
    left_out: tuple[LeftOut, ...] = ()

    @property
    def failures(self) -> int:
        """How many pages failed, references included."""
        references = sum(page.verdict == "failed" for page in self.unused) if self.has_row_per_page else 0
        return self.account.get("failed", 0) + references

    @property
    def has_row_per_page(self) -> bool:
        """Whether each page asked about has rows of its own. If so, `unused` lists only references."""
        return issubclass(ROW_TYPES[self.kind], PageRow)


class Plan(Record):
    """What a job would do, found without storing anything."""

    scans: int
    pages: int
    duplicates: tuple[tuple[str, str], ...] = Field(description="Each source, and the earlier one with its bytes.")
    unusable: tuple[LeftOut, ...] = Field(description="Rows without a file, and files that cannot be opened.")
    left_out: tuple[LeftOut, ...]
    seconds: float | None = Field(description="An estimate for this machine, from timing a few of the pages.")
