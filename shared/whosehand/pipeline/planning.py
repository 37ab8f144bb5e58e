"""Starting, stopping and repeating jobs. Nothing here reads a scan."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from natsort import natsorted
from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, references, results, scans, signatures, tasks
from whosehand.catalogue.members import Member
from whosehand.catalogue.tasks import NewTask
from whosehand.errors import UnusableInput
from whosehand.pipeline import page_sets
from whosehand.pipeline.outcome import Step
from whosehand.pipeline.unanswered import questions_of, unanswered
from whosehand.questions import question_for
from whosehand.records.jobs import NO_REFERENCES, Job, Request, State
from whosehand.settings import URGENT_ENTRIES


def submit(connection: Connection, request: Request, key: str | None = None) -> str:
    """Plan a job, unless the request repeats an earlier one, and return its id."""
    question = question_for(request.kind)
    question.check(request)
    job_id, is_new = jobs.create(
        connection, request, hashlib.sha256(request.model_dump_json().encode()).hexdigest(), key
    )
    if not is_new:
        return job_id
    if absent := scans.missing(connection, (e.checksum for e in (*request.scans, *request.known) if e.checksum)):
        raise UnusableInput(f"No scan has the checksum {min(absent)}. Store each scan before the job that names it.")
    if question.known == "required" and not request.known and not references.exist(connection):
        raise UnusableInput(NO_REFERENCES)
    asked = [Member(i, False, entry) for i, entry in enumerate(request.scans)] or _stored(connection, request)
    planned = [*asked, *(Member(len(asked) + i, True, entry) for i, entry in enumerate(request.known))]
    members.add(connection, job_id, planned)
    _create_tasks(connection, job_id, planned)
    return job_id


def cancel(connection: Connection, job_id: str) -> None:
    job = jobs.get(connection, job_id, lock=True)
    if job.state == "running":
        abandon(connection, job, "cancelled", f"The job was cancelled. `whosehand jobs retry {job.id}` takes it up.")


def retry(connection: Connection, job_id: str) -> None:
    """Answer an ended job again. Only the pages that have no signature are read again."""
    if jobs.get(connection, job_id, lock=True).state == "running":
        return
    results.drop(connection, job_id)
    signatures.forget_failures(connection)
    members.reset(connection, job_id)
    jobs.reopen(connection, job_id)
    planned = members.of_job(connection, job_id)
    for index, member in enumerate(planned):
        if member.entry.failure and member.entry.checksum:
            planned[index] = replace(member, entry=member.entry.model_copy(update={"failure": None}))
            members.replace(connection, job_id, member.position, [planned[index]])
    _create_tasks(connection, job_id, planned)


def abandon(connection: Connection, job: Job, state: State, reason: str) -> None:
    """End a job early. Each page that has no row yet gets a failed one, so the account still adds up."""
    tasks.drop(connection, job.id)
    questions = questions_of(job, [member for member in members.of_job(connection, job.id) if not member.known])
    members.set_questions(connection, job.id, questions)
    answered = results.positions(connection, job.id)
    rows = (
        (position, unanswered(job, first, "failed", first.entry.failure or reason))
        for position, (first, *_) in enumerate(questions)
        if position not in answered
    )
    results.add(connection, job.id, ((position, row) for position, row in rows if row))
    jobs.end(connection, job.id, state, reason)


def _stored(connection: Connection, request: Request) -> list[Member]:
    """The pages for a request that names no scans."""
    found = page_sets.entries(connection, question_for(request.kind).default_pages)
    if not found:
        raise UnusableInput(f"The archive holds no pages to {request.kind}. Name some scans, or store some first.")
    ordered = natsorted(found, key=lambda key: (found[key].source, found[key].page, key))
    return [Member(position, False, found[key], key) for position, key in enumerate(ordered)]


def _create_tasks(connection: Connection, job_id: str, planned: Sequence[Member]) -> None:
    unopened = [NewTask(Step.READ_SCAN, str(m.position)) for m in planned if m.key is None and not m.entry.failure]
    tasks.create_root(connection, job_id, NewTask(Step.ANSWER_JOB), unopened, urgent=len(planned) <= URGENT_ENTRIES)
    jobs.advance(connection, job_id, total=len(unopened))
