"""The verbs that `Archive` and `Client` share: gather scans, send them, start a job, wait, and fetch its rows."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypedDict, TypeVar, Unpack

from whosehand.archive.interface import ArchiveInterface
from whosehand.archive.job_scans import Source, Sources, find_job_scans
from whosehand.archive.upload import upload_scans
from whosehand.errors import UnusableInput, UsageError, WhosehandError
from whosehand.methods.registry import METHODS
from whosehand.questions import question_for
from whosehand.records.entries import Region
from whosehand.records.jobs import NO_REFERENCES, Job, MethodName, Options, Plan, Request
from whosehand.records.rows import (
    Attribution,
    Change,
    Comparison,
    Figure,
    Finding,
    Kind,
    Match,
    Membership,
    Row,
    Stored,
)
from whosehand.sources.scan_source import ScanSource

Progress = Callable[[Literal["sending", "reading"], int, int], None]
"""Called with the stage, how many are done and how many there are."""

R = TypeVar("R", bound=Row)


class MethodOptions(TypedDict, total=False):
    """The method's part of `Options`, and the leave to enrol a name that is almost a known one."""

    method: MethodName
    variant: Literal["best", "paper"]
    features: Literal["fused", "opening", "closing", "erosion", "curvature"]
    first_words: int
    batch_size: int | None
    new_writer: bool


class Results(list[R]):
    """A job's rows. `job` has its account of pages, and the files that were left out."""

    def __init__(self, rows: Iterable[R], job: Job) -> None:
        super().__init__(rows)
        self.job = job


class BaseArchive(ArchiveInterface):
    """A page that fails is a row, never an exception. Input that is of no use as a whole raises `UnusableInput`."""

    progress: Progress | None = None

    def identify(
        self,
        scans: Sources = None,
        known: Sources = None,
        *,
        region: Region | None = None,
        **method_options: Unpack[MethodOptions],
    ) -> Results[Attribution]:
        """Who wrote each page? `known` pages are enrolled, and stand in for all the archive's references."""
        return self.results(self.submit("identify", scans, known, Options.checked(**method_options), region))

    def enrol(self, known: Sources, **method_options: Unpack[MethodOptions]) -> Results[Stored]:
        """Store references."""
        return self.results(self.submit("enrol", known, options=Options.checked(**method_options)))

    def add(self, scans: Sources, **method_options: Unpack[MethodOptions]) -> Results[Stored]:
        """Store unlabelled pages."""
        return self.results(self.submit("add", scans, options=Options.checked(**method_options)))

    def similar(
        self, scans: Sources = None, *, top: int = 10, rerank: bool = True, region: Region | None = None
    ) -> Results[Match]:
        """Which other pages, of these and of the archive, look most alike?"""
        return self.results(self.submit("similar", scans, None, Options.checked(top=top, rerank=rerank), region))

    def group(self, scans: Sources = None) -> Results[Membership]:
        """Which pages share a hand?"""
        return self.results(self.submit("group", scans))

    def changes(self, scans: Sources = None) -> Results[Change]:
        """Where, in this order of pages, does the hand change?"""
        return self.results(self.submit("changes", scans))

    def compare(self, a: Source, b: Source) -> Comparison:
        """Did one writer write both pages?"""
        rows: Results[Comparison] = self.results(self.submit("compare", (a, b)))
        if not rows:
            raise UnusableInput(rows.job.error or "The pages were removed.")
        return rows[0]

    def evaluate(self, known: Sources = None, **method_options: Unpack[MethodOptions]) -> Results[Figure]:
        """How well does it work on these labelled pages?"""
        return self.results(self.submit("evaluate", known, options=Options.checked(**method_options)))

    def audit(self, known: Sources = None) -> Results[Finding]:
        """Which labels look wrong, which writers may be one person, and which scans are duplicates?"""
        return self.results(self.submit("audit", known))

    def submit(
        self,
        kind: Kind,
        scans: Sources = None,
        known: Sources = None,
        options: Options | None = None,
        region: Region | None = None,
    ) -> Job:
        """Send the scans and start a job, without waiting for it. `region` applies to each of `scans`."""
        options = options or Options()
        with find_job_scans(kind, scans, known) as (asked, given, left_out):
            if question_for(kind).known == "required" and not given and not self.writers():
                raise UnusableInput(NO_REFERENCES)  # before hours are spent on sending
            found = [*(_as_sent(item, options, region) for item in asked), *(_as_sent(item, options) for item in given)]
            _check_limits(found)
            entries = upload_scans(found, self.missing, self._put, partial(self._report, "sending"))
        request = Request.checked(
            kind=kind, scans=entries[: len(asked)], known=entries[len(asked) :], options=options, left_out=left_out
        )
        return self.start(request)

    def dry_run(self, kind: Kind, scans: Sources, known: Sources = None, options: Options | None = None) -> Plan:
        """What `submit` would meet. Nothing is sent or stored."""
        from whosehand.archive.dry_run import estimate

        with find_job_scans(kind, scans, known) as (asked, given, left_out):
            return estimate([*asked, *given], left_out, options or Options())

    def wait(self, job: Job | str) -> Job:
        """Wait until a job has ended. In an archive folder this also resumes it."""
        job_id, began = _id(job), time.monotonic()
        while (now := self._poll(job_id)).state == "running":
            self._report("reading", now.done, now.total)
            time.sleep(min(0.02 + (time.monotonic() - began) / 20, 0.5))
        self._report("reading", now.done, now.total)
        if now.state in ("failed", "crashed"):
            raise (UnusableInput if now.state == "failed" else WhosehandError)(now.error)
        return now

    def rows(self, job: Job | str) -> Iterator[Row]:
        """An ended job's rows, fetched as they are used."""
        position: int | None = -1
        while position is not None:
            rows, position = self.rows_after(_id(job), position)
            yield from rows

    def results(self, job: Job | str) -> Results[Any]:
        """Wait for a job, and fetch all its rows."""
        ended = self.wait(job)
        return Results(self.rows(ended), ended)

    def attributions(self, job: Job | str | None = None) -> Iterable[Attribution]:
        """The rows of one `identify` job or else what stands for every page that was identified or decided on."""
        if job is None:
            return self.standing_attributions()
        if (kind := self.job(_id(job)).kind) != "identify":
            raise UnusableInput(f"Job {_id(job)} is a {kind} job. Only identify jobs have attributions to export.")
        return (row for row in self.rows(job) if isinstance(row, Attribution))

    def export(
        self, out: BinaryIO, format: Literal["csv", "xlsx", "jsonl", "iiif"] = "csv", job: Job | str | None = None
    ) -> None:
        """Write `attributions(job)` with their provenance and the user's own columns."""
        from whosehand.exports.formats import export

        export(self.attributions(job), format, out)

    def _put(self, found: ScanSource, path: Path, checksum: str) -> None:
        with path.open("rb") as file:
            self.store(file, checksum, path.stat().st_size)

    def _poll(self, job_id: str) -> Job:
        return self.job(job_id)

    def _report(self, stage: Literal["sending", "reading"], done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)


def _as_sent(item: ScanSource, options: Options, region: Region | None = None) -> ScanSource:
    """Give a scan its region, and drop its word boxes unless the method uses them."""
    words = item.entry.words if METHODS[options.method].uses_word_boxes else ()
    return replace(item, entry=item.entry.model_copy(update={"words": words, "region": region or item.entry.region}))


def _check_limits(found: Sequence[ScanSource]) -> None:
    try:
        for item in found:
            item.entry.check_limits()
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def _id(job: Job | str) -> str:
    return job if isinstance(job, str) else job.id
