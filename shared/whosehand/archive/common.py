"""The verbs that `Archive` and `Client` share: gather scans, send them, start a job, wait, and fetch its rows."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypedDict, TypeVar, Unpack

from whosehand.archive.interface import ArchiveInterface
from whosehand.archive.job_scans import Source, Sources, find_job_scans, split_off_stored
from whosehand.archive.upload import upload_layouts, upload_scans
from whosehand.errors import NotFound, UnusableInput, UsageError, WhosehandError
from whosehand.methods.registry import METHODS
from whosehand.questions import question_for
from whosehand.records.entries import Entry, LeftOut, Region
from whosehand.records.exported import Format
from whosehand.records.jobs import NO_REFERENCES, NO_SUCH_SOURCE, Job, MethodName, Options, Plan, Request
from whosehand.records.lookup import RowFilter
from whosehand.records.rows import (
    Attribution,
    Change,
    Comparison,
    Figure,
    Finding,
    Kind,
    Match,
    Membership,
    Passage,
    Place,
    Row,
    Stored,
    Verdict,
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


class Conditions(TypedDict, total=False):
    """The fields of `RowFilter`. A date is a day or a time, or either as ISO 8601 text."""

    writer: str | None
    verdict: Verdict | None
    since: date | str | None
    until: date | str | None


class Results(list[R]):
    """The list of a job's rows. Its `job` has the account of pages, and the files that were left out."""

    def __init__(self, rows: Iterable[R], job: Job) -> None:
        super().__init__(rows)
        self.job = job


class BaseArchive(ArchiveInterface):
    """The verbs that `Archive` and `Client` share.

    A source is a file, a folder, a list, a ZIP file, a METS, PAGE or ALTO file, a IIIF manifest or an S3 prefix. Each
    argument that takes one also takes several. A page that fails is a row, never an exception. Beside the errors that
    it names, any verb raises `Unreachable` while a store or the service is down, and `NotAllowed` for a refused token.

    In the examples, `archive` is an open `Archive` or `Client`, and the paths are those of the project's checkout.

    Attributes:
        progress: Called, if set, with `"sending"` or `"reading"`, the number done and the total.
    """

    progress: Progress | None = None

    def identify(
        self,
        scans: Sources = None,
        known: Sources = None,
        *,
        by: Literal["page", "document"] = "page",
        region: Region | None = None,
        **method_options: Unpack[MethodOptions],
    ) -> Results[Attribution]:
        """Name the writer of each page, or say that they are unknown.

        Args:
            scans: The pages to ask about. By default, the archive's unlabelled pages.
            known: Labelled pages to enrol, and to compare with alone. By default, all the archive's references.
            by: With `document`, each document's pages are judged together.
            region: The only part of each of `scans` to look at.
            **method_options: `method`, and the other fields of `MethodOptions`.

        Returns:
            One row for each page, in the order given, or for each document.

        Raises:
            UnusableInput: There is no page to ask about, or no usable reference.
            UsageError: An option is wrong.

        Example:
            >>> (row,) = archive.identify("examples/questioned/letter-1.png", known="examples/known")
            >>> row.verdict, row.writer
            ('identified', 'writer-a')
        """
        return self.results(self.submit("identify", scans, known, Options.checked(by=by, **method_options), region))

    def enrol(self, known: Sources, **method_options: Unpack[MethodOptions]) -> Results[Stored]:
        """Store pages as references of their writers.

        Args:
            known: Labelled pages: a folder with one subfolder for each writer, say, or a list with a `writer` column.
            **method_options: The method to sign them with now. Any other signs them when it first needs them.

        Returns:
            One row for each page, which says whether it was enrolled.

        Raises:
            UnusableInput: The source holds no labelled page.

        Example:
            >>> {row.verdict for row in archive.enrol("examples/known")}
            {'enrolled'}
        """
        return self.results(self.submit("enrol", known, options=Options.checked(**method_options)))

    def add(self, scans: Sources, **method_options: Unpack[MethodOptions]) -> Results[Stored]:
        """Store pages without a writer, to ask about later.

        Args:
            scans: The pages.
            **method_options: The method to sign them with now.

        Returns:
            One row for each page, which says whether it was added.

        Raises:
            UnusableInput: The source holds no page.

        Example:
            >>> archive.add("examples/questioned/letter-2.png")[0].verdict
            'added'
        """
        return self.results(self.submit("add", scans, options=Options.checked(**method_options)))

    def similar(
        self, scans: Sources = None, *, top: int = 10, rerank: bool = True, region: Region | None = None
    ) -> Results[Match]:
        """Find the pages that look most like each page, among these and the whole archive.

        Args:
            scans: The pages to ask about. By default, all the archive's.
            top: How many matches to give for each.
            rerank: Whether a page's close neighbours speak for it.
            region: The only part of each of `scans` to look at.

        Returns:
            Each page's matches, best first. A page that has none gets one row with the reason.

        Raises:
            UnusableInput: There is no page, or the answer would hold too many matches.

        Example:
            >>> [row.rank for row in archive.similar("examples/known/writer-a", top=1)]
            [1, 1]
        """
        return self.results(self.submit("similar", scans, None, Options.checked(top=top, rerank=rerank), region))

    def group(self, scans: Sources = None) -> Results[Membership]:
        """Sort pages into hands, together with those that were grouped before.

        Args:
            scans: The pages. By default, all the archive's.

        Returns:
            One row for each page, with its hand. Hands keep their names as pages are added.

        Raises:
            UnusableInput: There is no page.

        Example:
            >>> [row.hand for row in archive.group("examples/known/writer-a")]
            ['Hand 1', 'Hand 1']
        """
        return self.results(self.submit("group", scans))

    def changes(self, scans: Sources = None) -> Results[Change]:
        """Find where the hand changes in an ordered volume.

        Args:
            scans: The volume's pages, in order. By default, all the archive's, in the order of their sources.

        Returns:
            One row for each page, with its hand, whether that is a change, and the box of any second hand on it.

        Raises:
            UnusableInput: There is no page.

        Example:
            >>> [(row.hand, row.change) for row in archive.changes("examples/known/writer-a")]
            [('Hand A', False), ('Hand A', False)]
        """
        return self.results(self.submit("changes", scans))

    def passages(
        self, scans: Sources = None, known: Sources = None, *, region: Region | None = None, new_writer: bool = False
    ) -> Results[Passage]:
        """Divide each page into its hands and, if there are references, name the writer of each passage.

        Args:
            scans: The pages. By default, all the archive's.
            known: Labelled pages to enrol, and to compare with alone. By default, the archive's references, if any.
            region: The only part of each of `scans` to look at.
            new_writer: Whether to enrol a name that differs from another only in case, accents or spacing.

        Returns:
            One row for each passage, with its box and a hand that holds across these pages. Passage 1 holds the most
            writing of its page.

        Raises:
            UnusableInput: There is no page, or none of `known` is usable.

        Example:
            >>> (row,) = archive.passages("examples/questioned/letter-1.png", known="examples/known")
            >>> row.passage, row.hand, row.writer
            (1, 'Hand A', 'writer-a')
        """
        return self.results(self.submit("passages", scans, known, Options.checked(new_writer=new_writer), region))

    def find(
        self,
        sample: Sources = None,
        among: Sources = None,
        *,
        writer: str = "",
        region: Region | None = None,
        top: int = 10,
    ) -> Results[Place]:
        """Find the places where a hand writes, if only a note. The sample itself is left out.

        Args:
            sample: One or more pages in that hand. A string that is no file or address is a stored page's id or key.
            among: The pages to search. By default, all the archive's, of which no scan is read again.
            writer: An enrolled writer, whose references take the place of `sample`.
            region: The only part of the sample's scan to look at.
            top: How many places to give.

        Returns:
            The passages that are most like the sample, best first, with their boxes.

        Raises:
            UsageError: Both `sample` and `writer` are given, or neither.
            UnusableInput: The sample has too little writing, or the writer has no reference.

        Example:
            >>> [row.id for row in archive.find("examples/known/writer-a/page-1.png", "examples/known", top=1)]
            ['examples/known/writer-a/page-2.png']
        """
        return self.results(self.submit("find", sample, among, Options.checked(writer=writer, top=top), region))

    def compare(self, a: Source, b: Source) -> Comparison:
        """Weigh whether one writer wrote two pages.

        Args:
            a: One page. A string that is no file or address is taken for a stored page's id, source or key.
            b: The other. The order does not matter.

        Returns:
            A verdict, a likelihood ratio and a sentence that states it.

        Raises:
            UsageError: The sources name more or fewer than two scans.
            UnusableInput: A scan holds several pages, or a name stands for no file and no stored page.

        Example:
            >>> archive.compare("examples/known/writer-a/page-1.png", "examples/known/writer-a/page-2.png").verdict
            'same'
        """
        rows: Results[Comparison] = self.results(self.submit("compare", (a, b)))
        if not rows:
            raise UnusableInput(rows.job.error or "The pages were removed.")
        return rows[0]

    def evaluate(self, known: Sources = None, **method_options: Unpack[MethodOptions]) -> Results[Figure]:
        """Measure how well a method does on labelled pages, by hiding their labels in turn. Nothing is enrolled.

        Args:
            known: The labelled pages. By default, the archive's references.
            **method_options: The method to measure.

        Returns:
            One row for each figure, with its 95% interval and the number of pages behind it.

        Raises:
            UnusableInput: The pages are too few to measure anything.

        Example:
            >>> max(figure.pages for figure in archive.evaluate("examples/known")) >= 8
            True
        """
        return self.results(self.submit("evaluate", known, options=Options.checked(**method_options)))

    def audit(self, known: Sources = None) -> Results[Finding]:
        """Find labels that look wrong, writers who may be one person, and duplicate scans. Nothing is enrolled.

        Args:
            known: The labelled pages. By default, the archive's references.

        Returns:
            One row for each finding; none if nothing looks wrong.

        Raises:
            UnusableInput: There is no labelled page.

        Example:
            >>> [finding.statement for finding in archive.audit("examples/known")]
            []
        """
        return self.results(self.submit("audit", known))

    def submit(
        self,
        kind: Kind,
        scans: Sources = None,
        known: Sources = None,
        options: Options | None = None,
        region: Region | None = None,
    ) -> Job:
        """Send the scans and start a job, without waiting for it.

        Args:
            kind: The question, by the name of its verb.
            scans: The pages to ask about. By default, the stored pages that its verb takes.
            known: Labelled pages to compare with, for a question that takes them; for `find`, the pages to search.
            options: The method, and the question's own options.
            region: The only part of each of `scans` to look at.

        Returns:
            The job. A request that is the same as one still running gives that job.

        Raises:
            UsageError: The question does not take these arguments.
            UnusableInput: A source cannot be used as a whole, or the question lacks references.

        Example:
            >>> job = archive.submit("add", "examples/questioned/letter-2.png")
            >>> archive.wait(job).account
            {'added': 1}
        """
        options = options or Options()
        question = question_for(kind)
        question.check_options(options)
        scans, stored = split_off_stored(kind, scans)
        if question.searches:
            question.check_sample(options, bool(scans or stored))
        if region and question.searches and (stored or not scans):
            raise UsageError(f"A region is cut from a scan, and {stored[0] if stored else 'a writer'} is no file.")
        with find_job_scans(kind, scans, known, len(stored)) as (asked, given, left_out):
            if question.known == "required" and not given and not self.writers():
                raise UnusableInput(NO_REFERENCES)  # before hours are spent on sending
            found = [*(_as_sent(item, options, region) for item in asked), *(_as_sent(item, options) for item in given)]
            _check_limits(found)
            self._check_room((item.entry for item in found), left_out)
            entries = upload_scans(found, self.missing, self._put, partial(self._report, "sending"))
            layouts, unsent = upload_layouts(found, entries, self.missing, self._put)
        request = Request.checked(
            kind=kind,
            scans=entries[: len(asked)],
            **{"among" if question.searches else "known": entries[len(asked) :]},
            stored=stored,
            options=options,
            layouts=layouts,
            left_out=[*left_out, *unsent],
        )
        return self.start(request)

    def dry_run(self, kind: Kind, scans: Sources, known: Sources = None, options: Options | None = None) -> Plan:
        """Find what `submit` would meet with the same arguments. Nothing is sent, stored or downloaded.

        Returns:
            The numbers of scans and pages; the duplicates, unusable and left-out files; an estimate of the time.

        Raises:
            UnusableInput: A source cannot be used as a whole.

        Example:
            >>> archive.dry_run("enrol", "examples/known").pages
            8
        """
        from whosehand.archive.dry_run import estimate

        question_for(kind).check_options(options or Options())
        scans, stored = split_off_stored(kind, scans)
        for name in stored:
            try:
                self.lookup(name)
            except NotFound:
                raise NotFound(NO_SUCH_SOURCE.format(name)) from None
        with find_job_scans(kind, scans, known, len(stored)) as (asked, given, left_out):
            plan = estimate([*asked, *given], left_out, options or Options())
        return plan.model_copy(update={"scans": plan.scans + len(stored), "pages": plan.pages + len(stored)})

    def wait(self, job: Job | str) -> Job:
        """Wait until a job has ended. In an archive folder this also resumes it.

        Args:
            job: The job, or its id.

        Returns:
            The job, done or cancelled.

        Raises:
            NotFound: There is no such job.
            UnusableInput: The job failed because its input as a whole was of no use.
            WhosehandError: The job crashed.
        """
        job_id, began = _id(job), time.monotonic()
        while (now := self._poll(job_id)).state == "running":
            self._report("reading", now.done, now.total)
            time.sleep(min(0.02 + (time.monotonic() - began) / 20, 0.5))
        self._report("reading", now.done, now.total)
        if now.state in ("failed", "crashed"):
            raise (UnusableInput if now.state == "failed" else WhosehandError)(now.error)
        return now

    def rows(self, job: Job | str) -> Iterator[Row]:
        """Yield the rows of an ended job, given as itself or by its id, fetching them as they are used.

        Raises:
            NotFound: There is no such job.
            NotYet: It is still running.
        """
        position: int | None = -1
        while position is not None:
            rows, position = self.rows_after(_id(job), position)
            yield from rows

    def results(self, job: Job | str) -> Results[Any]:
        """Wait for a job, given as itself or by its id, and fetch all its rows. It raises what `wait` does."""
        ended = self.wait(job)
        return Results(self.rows(ended), ended)

    def attributions(self, job: Job | str | None = None, **conditions: Unpack[Conditions]) -> list[Attribution]:
        """Give attributions as they now stand, with people's decisions applied.

        Args:
            job: An ended `identify` job, or its id. By default, every page that was identified or decided on.
            **conditions: Give only the rows with this `writer` or `verdict`, or dated `since` or `until` then.

        Raises:
            UnusableInput: The job is of another kind, has not ended or does not exist.
            UsageError: A condition is wrong.
        """
        return self.standing_attributions(RowFilter.checked(**conditions), None if job is None else _id(job))

    def export(
        self, out: BinaryIO, format: Format = "csv", job: Job | str | None = None, **conditions: Unpack[Conditions]
    ) -> None:
        """Write rows with their hands, their provenance and the user's own columns.

        Args:
            out: A binary file. It stays open.
            format: `csv`, `xlsx`, `jsonl`, `iiif` or `tei`; or `page` or `alto`, for a ZIP file of such files.
            job: An ended job that has rows for each page, or its id. By default, every page that was identified,
                decided on or given a hand.
            **conditions: As for `attributions`.

        Raises:
            UnusableInput: The job is of another kind, has not ended or does not exist, or there is nothing to export.
            UsageError: A condition is wrong. Or the format describes hands, and the job finds none.

        Example:
            >>> import io
            >>> job = archive.identify("examples/questioned/letter-1.png", "examples/known").job
            >>> archive.export(file := io.BytesIO(), "jsonl", job)
            >>> len(file.getvalue().splitlines())
            1
        """
        self.write_export(out, format, None if job is None else _id(job), RowFilter.checked(**conditions))

    def _check_room(self, entries: Iterable[Entry], left_out: Iterable[LeftOut]) -> None:
        """Raise `TooLarge`, before any scan is sent, if the job's request would be refused for its size."""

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
