"""The requests that an archive serves. `Archive` serves them here, and `Client` passes them to the HTTP API."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import BinaryIO, Self

from whosehand.records.decisions import Choice, Decision
from whosehand.records.inventory import Hand, KnownPage, Problem, Pruned, Removed, Writer
from whosehand.records.jobs import Job, Request
from whosehand.records.rows import Attribution, Kind, Row
from whosehand.settings import MAX_ROWS_PER_REQUEST


class ArchiveInterface(ABC):
    """Each call is short, and raises only `WhosehandError`s. All are safe to call from several threads."""

    @abstractmethod
    def missing(self, checksums: Collection[str]) -> set[str]:
        """Those of the scans that the archive lacks, or whose stored copies are missing or damaged."""

    @abstractmethod
    def store(self, stream: BinaryIO, checksum: str, size: int) -> None:
        """Keep a scan. It is stored and catalogued when this returns."""

    @abstractmethod
    def start(self, request: Request, key: str | None = None) -> Job:
        """Begin a job on stored scans. Repeating a `key`, or a request that is still running, gives the same job."""

    @abstractmethod
    def job(self, job_id: str) -> Job:
        """A job as it stands."""

    @abstractmethod
    def jobs(self, limit: int = 50, before: str | None = None, kind: Kind | None = None) -> list[Job]:
        """Jobs, newest first, from the one after `before`; without their lists of unused and left-out files."""

    @abstractmethod
    def rows_after(
        self, job_id: str, position: int = -1, limit: int = MAX_ROWS_PER_REQUEST
    ) -> tuple[list[Row], int | None]:
        """Some of an ended job's rows, with decisions applied, and the position to go on from if there may be more."""

    @abstractmethod
    def cancel(self, job_id: str) -> Job:
        """End a job now. Its unanswered pages get `failed` rows."""

    @abstractmethod
    def retry(self, job_id: str) -> Job:
        """Answer the pages of an ended job that failed or were never reached, and return the job that does so.

        Finished rows stay as they are. If none failed, or if the rows depend on each other, this is a `rerun`.
        """

    @abstractmethod
    def rerun(self, job_id: str) -> Job:
        """Start a new job that asks an ended one's question of the same pages, with today's references."""

    @abstractmethod
    def standing_attributions(self) -> list[Attribution]:
        """What stands for every page that was identified or decided on."""

    @abstractmethod
    def report(self, out: BinaryIO, job_id: str, page: str | None = None) -> None:
        """Write one HTML file, with pictures and provenance, on an ended `identify` job or on one page of it."""

    @abstractmethod
    def writers(self, *, unenrolled: bool = False) -> list[Writer]:
        """The writers who have references and, with `unenrolled`, those whom a page or a hand was only named for."""

    @abstractmethod
    def references(self, writer: str | None = None) -> list[KnownPage]:
        """All references, or one writer's."""

    @abstractmethod
    def hands(self) -> list[Hand]:
        """The hands that `group` has found, largest first."""

    @abstractmethod
    def decide(self, choice: Choice) -> Decision:
        """Store a person's decision. It outlasts every rerun and model change."""

    @abstractmethod
    def undo(self, decision_id: int, person: str) -> Decision:
        """Set a decision aside."""

    @abstractmethod
    def decisions(self, limit: int = 50, before: int | None = None) -> list[Decision]:
        """Decisions, newest first, undone ones included."""

    @abstractmethod
    def remove(self, *names: str) -> list[Removed]:
        """Erase pages, given by id, source, key or checksum, with all that was derived from them.

        A name that was given to pages of different scans is refused.
        """

    @abstractmethod
    def check(self, *, deep: bool = False, tidy: bool = False) -> list[Problem]:
        """Audit the catalogue against the store.

        `deep` reads every scan and signature. `tidy` erases, and lists, what this archive made and left behind.
        """

    @abstractmethod
    def recover(self) -> Job:
        """Start an `add` job on the scans in the store that no page or job names, as after the loss of a catalogue."""

    @abstractmethod
    def prune(self) -> list[Pruned]:
        """Clear the signatures of models that are gone. Scans, answers and decisions stay."""

    @abstractmethod
    def close(self) -> None:
        """Let go of processes and connections."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
