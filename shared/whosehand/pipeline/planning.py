"""Starting, stopping and repeating jobs. Nothing here reads a scan."""

import hashlib
from dataclasses import replace
from typing import Any

from natsort import natsorted
from sqlalchemy import Connection

from whosehand.catalogue import (
    jobs,
    layouts,
    members,
    page_choices,
    pages,
    references,
    results,
    scans,
    signatures,
    tasks,
    writers,
)
from whosehand.catalogue.members import Member
from whosehand.catalogue.tasks import NewTask
from whosehand.curation.naming import query_spellings
from whosehand.errors import NotFound, NotYet, UnusableInput
from whosehand.pipeline import page_sets
from whosehand.pipeline.earlier_rows import keeping, number_questions
from whosehand.pipeline.outcome import Step
from whosehand.pipeline.unanswered import stored_questions, unanswered
from whosehand.questions import PageSet, question_for
from whosehand.records.base import plain_name
from whosehand.records.entries import Entry, LayoutFile
from whosehand.records.jobs import NO_REFERENCES, NO_SUCH_SOURCE, Job, Request, State
from whosehand.records.rows import ROW_TYPES, Attribution
from whosehand.settings import URGENT_ENTRIES

_MOST_RESTARTS = 5


def submit(connection: Connection, request: Request, key: str | None = None) -> str:
    """Plan a job, unless the request repeats an earlier one, and return its id."""
    question = question_for(request.kind)
    question.check(request)
    # `new_writer` changes no answer. Without the newer fields, a request keeps the fingerprint that it always had.
    options = {"new_writer", "by"} if request.options.by == "page" else {"new_writer"}
    passed_over: dict[str, Any] = {"options": options if request.options.writer else options | {"writer"}}
    passed_over |= {name: True for name in ("stored", "among", "layouts") if not getattr(request, name)}
    asked_for = request.model_dump_json(exclude=passed_over)
    job_id, is_new = jobs.create(connection, request, hashlib.sha256(asked_for.encode()).hexdigest(), key)
    if not is_new:
        return job_id
    known = request.known or request.among
    sent: list[Entry | LayoutFile] = [*request.scans, *known, *request.layouts]
    if absent := scans.missing(connection, (file.checksum for file in sent if file.checksum)):
        raise UnusableInput(f"No scan has the checksum {min(absent)}. Store each scan before the job that names it.")
    if question.known == "required" and not request.known and not references.exist(connection):
        raise UnusableInput(NO_REFERENCES)
    if question.enrols and not request.options.new_writer:
        labelled = request.scans if question.labelled else request.known
        query_spellings(connection, {entry.writer for entry in labelled if entry.writer})
    named = [Member(0, False, entry) for entry in request.scans] + [_named(connection, name) for name in request.stored]
    first = 0 if named else _add_stored(connection, job_id, request)
    planned = [*named, *(Member(0, True, entry) for entry in known)]
    members.add(connection, job_id, (replace(member, position=at) for at, member in enumerate(planned, first)))
    layouts.add(connection, request.layouts)
    _create_tasks(connection, job_id)
    return job_id


def cancel(connection: Connection, job_id: str) -> None:
    """End a job now, unless it has ended."""
    job = jobs.get(connection, job_id, lock=True)
    if job.state == "running":
        abandon(connection, job, "cancelled", f"The job was cancelled. `whosehand jobs retry {job.id}` takes it up.")


def retry(connection: Connection, job_id: str) -> str:
    """Take up the pages of an ended job that have no answer, and return the id of the job that does so.

    No finished row changes. So if none failed, or if the rows depend on each other, a new job asks it all again.
    """
    job = jobs.get(connection, job_id, lock=True)
    question = question_for(job.kind)
    if job.state == "running":
        return job_id
    is_unfinished = job.state != "done" or results.has_failures(connection, job_id)
    if not (is_unfinished and (question.rows_stand_alone or not results.finished_positions(connection, job_id))):
        return job_id if question.only_stores else rerun(connection, job_id)
    _forget_failed_pages(connection, job)
    jobs.reopen(connection, job_id)
    _clear_failures(connection, job_id)
    if ROW_TYPES[job.kind] is not Attribution:
        members.forget_questions(connection, job_id)
    _create_tasks(connection, job_id)
    return job_id


def rerun(connection: Connection, job_id: str) -> str:
    """Ask an ended job's question again of the same pages, and return the new job's id."""
    job = jobs.get(connection, job_id, lock=True)
    if job.state == "running":
        raise NotYet(f"Job {job_id} has not ended. `whosehand jobs follow {job_id}` waits for it.")
    if question_for(job.kind).only_stores:
        raise UnusableInput(f"Job {job_id} only stored pages, so there is nothing to ask again.")
    if not members.starting_at(connection, job_id, 0, 0, 1):
        raise UnusableInput(f"The pages of job {job_id} have been removed.")
    request = Request(kind=job.kind, options=job.options, left_out=job.left_out)
    new_id, is_new = jobs.create(connection, request, f"rerun of {job_id}", None)
    if is_new:
        _forget_failed_pages(connection, job)
        jobs.date_from(connection, new_id, job_id)
        members.copy(connection, job_id, new_id)
        _clear_failures(connection, new_id)
        _create_tasks(connection, new_id)
    return new_id


def restart(connection: Connection, job: Job) -> None:
    """Send a running job back to its root task, which makes the signatures that are lacking and answers the rest."""
    if jobs.count_restart(connection, job.id) > _MOST_RESTARTS:
        abandon(connection, job, "crashed", "Signatures keep being lost. `whosehand check` looks for damage.")
    else:
        tasks.drop(connection, job.id)
        _create_tasks(connection, job.id)


def start_over(connection: Connection, job_id: str) -> None:
    """Drop a running job's tasks, with the half-signed pages that they hold, and plan it anew. Finished rows stay."""
    tasks.drop(connection, job_id)
    jobs.reopen(connection, job_id)
    _create_tasks(connection, job_id)


def abandon(connection: Connection, job: Job, state: State, reason: str) -> None:
    """End a job early. Each page that has no row yet gets a failed one, so the account still adds up."""
    tasks.drop(connection, job.id)
    firsts = (first for first, *_ in stored_questions(connection, job))
    failed = (unanswered(job, first, "failed", first.entry.failure or reason) for first in firsts)
    if ROW_TYPES[job.kind] is Attribution:
        number_questions(connection, job.id, stored_questions(connection, job))
        answered = results.positions(connection, job.id)
        results.add(connection, job.id, ((at, row) for at, row in enumerate(failed) if row and at not in answered))
    elif job.has_row_per_page:
        earlier = results.take_all(connection, job.id, job.kind)
        results.add(connection, job.id, enumerate(keeping(earlier, filter(None, failed))))
    jobs.end(connection, job.id, state, reason)


def _forget_failed_pages(connection: Connection, job: Job) -> None:
    """Have the failed pages that a job needs tried again. Others stay failed: a running job may count on that."""
    signatures.forget_failures_among(connection, page_choices.of_job(job.id))
    if (draws_on := question_for(job.kind).draws_on) and not members.has_known(connection, job.id):
        signatures.forget_failures_among(connection, page_sets.CHOICES[draws_on])


def _clear_failures(connection: Connection, job_id: str) -> None:
    """Have the scans that could not be opened tried again. One that never arrived stays failed."""
    failed = (
        each for each in members.with_keys(connection, job_id, [None]) if each.entry.failure and each.entry.checksum
    )
    cleared = (replace(each, entry=each.entry.model_copy(update={"failure": None})) for each in failed)
    members.set_entries(connection, job_id, cleared)


def _named(connection: Connection, name: str) -> Member:
    """Find the stored page that has an id, source or key."""
    try:
        key = pages.resolve(connection, name)
    except NotFound:
        raise NotFound(NO_SUCH_SOURCE.format(name)) from None
    return Member(0, False, pages.get(connection, key), key)


def _add_stored(connection: Connection, job_id: str, request: Request) -> int:
    """Give a job the pages for a request that names no scans, and return how many they are."""
    page_set = question_for(request.kind).default_pages
    if writer := plain_name(request.options.writer):
        names = writers.names(connection)
        if not (found := references.current(connection, names.name(names.id(writer)))):
            raise UnusableInput(f"The archive has no reference of {writer}. `whosehand writers` lists those it has.")
        ordered = natsorted(found, key=lambda key: (found[key].source, found[key].page, key))
        return members.add_stored(connection, job_id, ordered, labelled=True)
    if page_set is None or not page_choices.exceed(connection, page_sets.CHOICES[page_set], 0):
        raise UnusableInput(f"The archive holds no pages to {request.kind}. Name some scans, or store some first.")
    keys = page_sets.in_order(connection, page_set)
    return members.add_stored(connection, job_id, keys, labelled=page_set is PageSet.REFERENCES)


def _create_tasks(connection: Connection, job_id: str) -> None:
    scans_to_open = (each for each in members.with_keys(connection, job_id, [None]) if not each.entry.failure)
    unopened = [NewTask(Step.READ_SCAN, str(each.position)) for each in scans_to_open]
    is_urgent = not members.exceed(connection, job_id, URGENT_ENTRIES)
    tasks.create_root(connection, job_id, NewTask(Step.ANSWER_JOB), unopened, urgent=is_urgent)
    jobs.advance(connection, job_id, total=len(unopened))
