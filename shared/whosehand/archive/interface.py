"""The requests that an archive serves. `Archive` serves them here, and `Client` passes them to the HTTP API."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import BinaryIO, Self

from whosehand.records.decisions import Choice, Decision
from whosehand.records.exported import Format
from whosehand.records.inventory import Hand, KnownPage, Problem, Pruned, Removed, Writer
from whosehand.records.jobs import Job, Request
from whosehand.records.lookup import ArchivedPage, RowFilter
from whosehand.records.rows import Attribution, Kind, Row
from whosehand.settings import KEPT_DAYS, MAX_ROWS_PER_REQUEST


class ArchiveInterface(ABC):
    """The requests that an archive serves, which `DirectArchive` carries out and `Client` sends over HTTP.

    Each is short, raises only `WhosehandError`s and is safe to make from several threads. One that takes a job's id
    raises `NotFound` if there is no such job.
    """

    @abstractmethod
    def missing(self, checksums: Collection[str]) -> set[str]:
        """Tell which of some scans, given by SHA-256, the archive lacks or holds only a damaged copy of."""

    @abstractmethod
    def store(self, stream: BinaryIO, checksum: str, size: int) -> None:
        """Keep a scan. It is stored and catalogued when this returns.

        Args:
            stream: Its bytes.
            checksum: Their SHA-256, in hexadecimal.
            size: Their number.

        Raises:
            TooLarge: It is past the limit for one file.
            PageFailed: The bytes do not match the checksum, so nothing was kept.
        """

    @abstractmethod
    def start(self, request: Request, key: str | None = None) -> Job:
        """Begin a job on stored scans, and return it at once.

        Args:
            request: The question and its pages.
            key: Any text that names this request. Repeating it, or a request that is still running, gives the same job.

        Raises:
            UsageError: The question cannot take this request, or the key was used for another.
            UnusableInput: A scan is not stored, or there are no pages or references to work with.
        """

    @abstractmethod
    def job(self, job_id: str) -> Job:
        """Fetch a job as it stands: its state, its progress and, once it has ended, its account of pages."""

    @abstractmethod
    def jobs(self, limit: int = 50, before: str | None = None, kind: Kind | None = None) -> list[Job]:
        """List jobs, newest first, without their lists of unused pages and left-out files.

        Args:
            limit: The most to list.
            before: The id of the last job already seen.
            kind: List only the jobs of this kind.
        """

    @abstractmethod
    def rows_after(
        self, job_id: str, position: int = -1, limit: int = MAX_ROWS_PER_REQUEST
    ) -> tuple[list[Row], int | None]:
        """Fetch some of an ended job's rows, with decisions applied.

        Args:
            job_id: The job.
            position: What the call before returned; by default, start at the first row.
            limit: The most to fetch.

        Returns:
            The rows, and the position to go on from, which is None after the last.

        Raises:
            NotYet: The job is still running.
        """

    @abstractmethod
    def cancel(self, job_id: str) -> Job:
        """End a job now, and return it. Its unanswered pages get `failed` rows."""

    @abstractmethod
    def retry(self, job_id: str) -> Job:
        """Answer the pages of an ended job that failed or were never reached, and return the job that does so.

        Finished rows stay as they are. If none failed, or if the rows depend on each other, this is a `rerun`.
        """

    @abstractmethod
    def rerun(self, job_id: str) -> Job:
        """Start a new job that asks an ended one's question of the same pages, with today's references."""

    @abstractmethod
    def standing_attributions(self, wanted: RowFilter, job_id: str | None = None) -> list[Attribution]:
        """List the attributions that meet a filter: an ended job's, or those that stand for the archive's pages."""

    @abstractmethod
    def lookup(self, name: str) -> ArchivedPage:
        """Fetch one page by its id, source or key, with its hand and the attribution that stands for it.

        Raises:
            NotFound: There is no such page.
            UsageError: The name stands for several pages.

        Example:
            >>> (row,) = archive.identify("examples/questioned/letter-1.png", known="examples/known")
            >>> archive.lookup(row.id).writer
            'writer-a'
        """

    @abstractmethod
    def write_export(self, out: BinaryIO, format: Format, job_id: str | None, wanted: RowFilter) -> None:
        """Write the export of one ended job, or else of the whole archive, to a binary file that stays open."""

    @abstractmethod
    def report(self, out: BinaryIO, job_id: str, page: str | None = None) -> None:
        """Write one HTML file, with pictures and provenance, on an ended `identify` job.

        Args:
            out: A binary file. It stays open.
            job_id: The job.
            page: The id, source or key of the one page to report on. By default, all.

        Raises:
            UnusableInput: The job is of another kind, has not ended or has no such page.
        """

    @abstractmethod
    def writers(self, *, unenrolled: bool = False) -> list[Writer]:
        """List the writers who have references and, with `unenrolled`, those who were only named for a page or hand."""

    @abstractmethod
    def references(self, writer: str | None = None) -> list[KnownPage]:
        """List all references, or those of the writer with this name."""

    @abstractmethod
    def hands(self, job_id: str | None = None) -> list[Hand]:
        """List the hands that `group` has found, largest first, or those of one `changes` job as they first appear."""

    @abstractmethod
    def decide(self, choice: Choice) -> Decision:
        """Store a person's decision, which outlasts every rerun and change of model.

        Args:
            choice: What was decided, on what and by whom.

        Returns:
            The stored decision, with the `id` that `undo` takes.

        Raises:
            NotFound: There is no such page, hand or writer.
            UsageError: A name stands for several pages.
            Conflict: What the person saw has changed since, or it is not clear which writer is meant.
            UnusableInput: The choice cannot apply to what it names.

        Example:
            >>> from whosehand import Choice
            >>> (row,) = archive.add("examples/questioned/stranger.png")
            >>> decision = archive.decide(Choice(action="name", pages=[row.id], writer="writer-e", person="me"))
            >>> archive.undo(decision.id, "me").undone_by
            'me'
        """

    @abstractmethod
    def undo(self, decision_id: int, person: str) -> Decision:
        """Set a decision aside, and return it. It stays on record with the `person` who undid it.

        Raises:
            NotFound: There is no such decision.
        """

    @abstractmethod
    def decisions(self, limit: int = 50, before: int | None = None) -> list[Decision]:
        """List up to `limit` decisions, newest first and undone ones included, from the one before the id `before`."""

    @abstractmethod
    def remove(self, *names: str) -> list[Removed]:
        """Erase pages for good, with all that was derived from them.

        Args:
            *names: Each an id, a source, a key or a scan's checksum.

        Returns:
            The pages that were erased.

        Raises:
            NotFound: A name stands for no page.
            UsageError: A name was given to pages of different scans.
            NotYet: A running job is using the pages.
        """

    @abstractmethod
    def check(self, *, deep: bool = False, tidy: bool = False) -> list[Problem]:
        """Audit the catalogue against the store.

        Args:
            deep: Whether to read every scan and signature.
            tidy: Whether to erase, and list, what this archive made and left behind.

        Returns:
            The problems, each with advice; none if the two agree.
        """

    @abstractmethod
    def recover(self) -> Job:
        """Start an `add` job on the scans in the store that no page or job names, as after the loss of a catalogue."""

    @abstractmethod
    def prune(self) -> list[Pruned]:
        """Clear the signatures of models that are gone, and list those models. Scans, answers and decisions stay."""

    @abstractmethod
    def prune_jobs(self, older_than: float = KEPT_DAYS, *, dry_run: bool = False) -> list[Job]:
        """Drop old jobs with their rows, but never a standing answer or what a decision rests on.

        Args:
            older_than: The least number of days since a job ended.
            dry_run: Whether to drop nothing.

        Returns:
            The jobs that were dropped, or would be.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of processes and connections."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
