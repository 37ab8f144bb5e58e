"""An archive that this process opens itself."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from natsort import natsorted

from whosehand.archive.common import BaseArchive
from whosehand.archive.reader import ArchiveReader
from whosehand.archive.upload import check_size
from whosehand.blobs.folder import FolderStore
from whosehand.blobs.protocol import scan_key
from whosehand.catalogue import decisions, hands, jobs, pages, references, reservations, results, standing, writers
from whosehand.curation import (
    attributions,
    decide,
    exporting,
    job_pruning,
    lookup,
    maintenance,
    overlay,
    removal,
    storing,
    volume_hands,
)
from whosehand.errors import NotFound, NotYet, Unreachable
from whosehand.pipeline import planning
from whosehand.pipeline.local import LocalRunner
from whosehand.pipeline.runner import Runner
from whosehand.records.decisions import Choice, Decision
from whosehand.records.exported import EXPORTED_TYPES, Exported, Format
from whosehand.records.http_bodies import JobPruning
from whosehand.records.inventory import Hand, KnownPage, Problem, Pruned, Removed, Writer
from whosehand.records.jobs import Job, Request
from whosehand.records.lookup import ArchivedPage, PageQuery, RowFilter
from whosehand.records.rows import Attribution, Kind, Row
from whosehand.settings import KEPT_DAYS, MAX_JOB_ENTRIES, MAX_ROWS_PER_REQUEST, cores
from whosehand.sources.scan_source import ScanSource
from whosehand.stores import Stores, is_read_only

if TYPE_CHECKING:
    from whosehand.evidence.explanation import Explainer


class DirectArchive(BaseArchive):
    """An archive whose stores this process opens itself, as `Archive` and the service do.

    Args:
        stores: The catalogue, already migrated, and the blob store. The archive closes them.
        runner: What runs its jobs' tasks. The archive closes that too.
        cleanup: Anything else to undo, after those.
    """

    def __init__(self, stores: Stores, runner: Runner, cleanup: ExitStack | None = None) -> None:
        self.stores, self._catalogue, self._runner = stores, stores.catalogue, runner
        self.reader = ArchiveReader(stores.catalogue)
        cleanup = cleanup or ExitStack()
        cleanup.callback(stores.catalogue.close)
        cleanup.callback(runner.close)
        self._release = weakref.finalize(self, cleanup.close)

    def missing(self, checksums: Collection[str]) -> set[str]:
        return storing.lacking(self.stores, checksums)

    def store(self, stream: BinaryIO, checksum: str, size: int) -> None:
        check_size(size)
        storing.store(self.stores, stream, checksum, size)

    def start(self, request: Request, key: str | None = None) -> Job:
        with self._catalogue.writing() as connection:
            job_id = planning.submit(connection, request, key)
        return self._poll(job_id)

    def resume(self) -> None:
        """Take up every job that an earlier run left unfinished."""
        with self._catalogue.reading() as connection:
            unfinished = jobs.running(connection)
        for job_id in unfinished:
            self._runner.start(job_id)

    def job(self, job_id: str) -> Job:
        with self._catalogue.reading() as connection:
            return jobs.get(connection, job_id)

    def jobs(self, limit: int = 50, before: str | None = None, kind: Kind | None = None) -> list[Job]:
        with self._catalogue.reading() as connection:
            return jobs.latest(connection, limit, before, kind)

    def rows_after(
        self, job_id: str, position: int = -1, limit: int = MAX_ROWS_PER_REQUEST
    ) -> tuple[list[Row], int | None]:
        with self._catalogue.reading() as connection:
            job = jobs.get(connection, job_id, lists=False)
            if job.state == "running":
                raise NotYet(f"Job {job_id} has not ended. `whosehand jobs follow {job_id}` waits for it.")
            found = results.after(connection, job_id, job.kind, position, limit)
            rows = overlay.apply_decisions(connection, [row for _, row in found])
        return rows, found[-1][0] if len(found) == limit else None

    def cancel(self, job_id: str) -> Job:
        with self._catalogue.writing() as connection:
            planning.cancel(connection, job_id)
        return self.job(job_id)

    def retry(self, job_id: str) -> Job:
        with self._catalogue.writing() as connection:
            working = planning.retry(connection, job_id)
        return self._poll(working)

    def rerun(self, job_id: str) -> Job:
        with self._catalogue.writing() as connection:
            new_id = planning.rerun(connection, job_id)
        return self._poll(new_id)

    def standing_attributions(self, wanted: RowFilter, job_id: str | None = None) -> list[Attribution]:
        with self._catalogue.snapshot() as connection:
            if job_id is None:
                rows: Iterable[Attribution] = attributions.standing_attributions(connection)
            else:
                rows = exporting.attributions_of(connection, jobs.get(connection, job_id, lists=False))
            return list(lookup.picked(connection, rows, Attribution, wanted))

    def lookup(self, name: str) -> ArchivedPage:
        with self._catalogue.snapshot() as connection:
            return lookup.page(connection, PageQuery.checked(name=name).name)

    def write_export(self, out: BinaryIO, format: Format, job_id: str | None, wanted: RowFilter) -> None:
        from whosehand.archive.originals import StoredOriginals
        from whosehand.exports.formats import OF_HANDS, export

        with self._catalogue.snapshot() as connection:
            job = None if job_id is None else jobs.get(connection, job_id, lists=False)
            of_archive = exporting.passages_of_archive if format in OF_HANDS else exporting.of_archive
            rows: Iterable[Exported] = exporting.of_job(connection, job) if job else of_archive(connection)
            kind: Kind = job.kind if job else "identify"
            picked = lookup.picked(connection, rows, EXPORTED_TYPES[kind], wanted)
            export(picked, format, out, kind, StoredOriginals(connection, self.stores.blobs))

    def report(self, out: BinaryIO, job_id: str, page: str | None = None) -> None:
        from whosehand.evidence.report import write_report

        write_report(self.stores, self.explainer, out, job_id, page)

    @cached_property
    def explainer(self) -> "Explainer":
        """The object that works out the evidence for this archive's attributions."""
        from whosehand.evidence.explanation import Explainer

        return Explainer(self.stores)

    def writers(self, *, unenrolled: bool = False) -> list[Writer]:
        with self._catalogue.reading() as connection:
            return writers.listed(connection, unenrolled=unenrolled)

    def references(self, writer: str | None = None) -> list[KnownPage]:
        with self._catalogue.reading() as connection:
            current = references.current(connection, writer)
            said = standing.of_pages(connection, current)
        known = [
            KnownPage(**entry.names, writer=entry.writer or "", key=key, revision=said[key].revision)
            for key, entry in current.items()
        ]
        return natsorted(known, key=lambda page: (page.writer, page.id, page.page, page.key))

    def hands(self, job_id: str | None = None) -> list[Hand]:
        with self._catalogue.reading() as connection:
            return hands.listed(connection) if job_id is None else volume_hands.listed(connection, job_id)

    def decide(self, choice: Choice) -> Decision:
        with self._catalogue.writing() as connection:
            return decide.decide(connection, choice)

    def undo(self, decision_id: int, person: str) -> Decision:
        with self._catalogue.writing() as connection:
            return decide.undo(connection, decision_id, person)

    def decide_together(self, choices: Sequence[Choice]) -> list[Decision]:
        """Store several decisions, such as one on each page of a document: all of them, or else none."""
        with self._catalogue.writing() as connection:
            made = [decide.decide(connection, choice) for choice in choices]
            decisions.join(connection, [decision.id for decision in made])
        return made

    def undo_together(self, decision_id: int, person: str) -> Decision:
        """Undo a decision, and those that were made together with it."""
        with self._catalogue.writing() as connection:
            ids = decisions.made_together(connection, [decision_id])[decision_id]
            return {each: decide.undo(connection, each, person) for each in ids}[decision_id]

    def decisions(self, limit: int = 50, before: int | None = None) -> list[Decision]:
        with self._catalogue.reading() as connection:
            return decisions.latest(connection, limit, before)

    def reserve(self, key: str | None, holder: str, person: str) -> str | None:
        """Keep a page of the queue, or none, for one holder. Returns the person who has it instead, if someone does."""
        with self._catalogue.writing() as connection:
            return reservations.move(connection, holder, person, key if key and pages.exists(connection, key) else None)

    def remove(self, *names: str) -> list[Removed]:
        return removal.remove(self.stores, names)

    def check(self, *, deep: bool = False, tidy: bool = False) -> list[Problem]:
        return list(maintenance.check(self.stores, deep=deep, tidy=tidy))

    def recover(self) -> Job:
        if not (entries := maintenance.recover(self.stores)):
            raise NotFound("The store holds no orphaned scan to take back in.")
        return self.start(Request(kind="add", scans=tuple(entries[:MAX_JOB_ENTRIES])))

    def prune(self) -> list[Pruned]:
        from whosehand.pipeline.pruning import prune

        pruned = prune(self._catalogue)
        self.stores.erase_from_shards()
        return pruned

    def prune_jobs(self, older_than: float = KEPT_DAYS, *, dry_run: bool = False) -> list[Job]:
        asked = JobPruning.checked(older_than=older_than, dry_run=dry_run)
        return job_pruning.prune_jobs(self._catalogue, asked.older_than, dry_run=asked.dry_run)

    def close(self) -> None:
        self._release()

    def _poll(self, job_id: str) -> Job:
        job = self.job(job_id)
        if job.state == "running":
            self._catalogue.insist_on_writing()
            self._runner.start(job_id)
        return job


class Archive(DirectArchive):
    """An archive on this machine, whose jobs run in a pool of processes. Close it, or use it in a `with` block.

    Args:
        folder: Where it is kept; made if need be. Without one, it reads files in place and keeps nothing once closed.
        workers: How many processes run its jobs. By default, one for each core.

    Raises:
        Unreachable: The folder cannot be made or opened.
        UnusableInput: A newer release of whosehand has written it.

    Example:
        >>> with Archive(workers=1) as archive:
        ...     archive.writers()
        []
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, workers: int | None = None) -> None:
        self._temporary = folder is None
        with ExitStack() as cleanup:
            path = _scratch(cleanup) if folder is None else _made(Path(folder))
            if is_read_only(path):
                stores = Stores.read_only_in(path, _scratch(cleanup))
            else:
                stores = Stores.in_folder(path, durable=not self._temporary)
            cleanup.callback(stores.catalogue.close)  # in case it cannot be migrated
            stores.catalogue.migrate()
            runner = LocalRunner(path, stores.catalogue, workers or cores(), durable=not self._temporary)
            super().__init__(stores, runner, cleanup.pop_all())

    def _put(self, found: ScanSource, path: Path, checksum: str) -> None:
        if self._temporary and found.path and isinstance(self.stores.blobs, FolderStore):
            self.stores.blobs.link(scan_key(checksum), path)  # masters are large, and nothing is being kept
            storing.catalogue(self.stores, checksum, path.stat().st_size, self.stores.blobs.stamp(scan_key(checksum)))
        else:
            super()._put(found, path, checksum)


def _scratch(resources: ExitStack) -> Path:
    path = Path(tempfile.mkdtemp(prefix="whosehand-"))
    resources.callback(shutil.rmtree, path, ignore_errors=True)
    return path


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unreachable(f"{folder} cannot be used as an archive folder: {error.strerror}.") from error
    return folder.absolute()
