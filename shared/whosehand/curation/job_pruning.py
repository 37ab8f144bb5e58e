"""Drops old jobs on which nothing rests."""

from collections.abc import Iterator

from sqlalchemy import Connection

from whosehand.catalogue import clock, decisions, jobs, old_jobs, reference_sets
from whosehand.catalogue.database import Catalogue, lock
from whosehand.curation.attributions import last_under_each_name
from whosehand.errors import NotFound
from whosehand.records.jobs import Job

_DAY = 86_400


def prune_jobs(catalogue: Catalogue, older_than: float, *, dry_run: bool) -> list[Job]:
    """Drop the jobs that ended at least so many days ago, unless something rests on them, and list them.

    Each goes in a transaction of its own, so that the archive can be used meanwhile.
    """
    if not dry_run:
        catalogue.insist_on_writing()
    dropped = list(_drop(catalogue, older_than, dry_run))
    if not dry_run:
        with catalogue.writing() as connection:
            lock(connection, "labels")
            reference_sets.drop_unused(connection)
    return dropped


def _drop(catalogue: Catalogue, older_than: float, dry_run: bool) -> Iterator[Job]:
    with catalogue.snapshot() as connection:
        until, decided = clock.read(connection) - older_than * _DAY, decisions.newest_id(connection)
        candidates, needed = old_jobs.ended_before(connection, until), _needed(connection)
    going: list[str] = []
    for job_id in (each for each in candidates if each not in needed):
        with catalogue.reading() if dry_run else catalogue.writing() as connection:
            try:
                job = jobs.get(connection, job_id, lock=not dry_run, lists=False)
            except NotFound:  # another has pruned it meanwhile
                continue
            if not dry_run:
                lock(connection, "labels")
            if decided != (decided := decisions.newest_id(connection)):
                needed |= old_jobs.behind_decisions(connection)
            if job_id in needed or not _is_free(connection, job, until, going):
                continue
            if dry_run:
                going.append(job_id)
            else:
                old_jobs.drop(connection, job_id)
        yield job


def _needed(connection: Connection) -> set[str]:
    exported = {row.job for row in last_under_each_name(connection)}
    return exported | old_jobs.with_latest_divisions(connection) | old_jobs.behind_decisions(connection)


def _is_free(connection: Connection, job: Job, until: float, going: list[str]) -> bool:
    """Tell whether a job can go now. It may have been retried, or an erasure may have made its answers the latest."""
    return (
        old_jobs.had_ended(connection, job.id, until)
        and not old_jobs.has_a_latest_answer(connection, job.id)
        and not old_jobs.holds_a_name(connection, job.id, going)
    )
