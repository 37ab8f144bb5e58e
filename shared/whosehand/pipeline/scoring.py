"""Scores a job's pages against references: it fixes the references, then shares the pages out in batches."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, references, results, signatures
from whosehand.catalogue.members import Member
from whosehand.catalogue.references import Label
from whosehand.catalogue.results import Result
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import PageFailed, UnusableInput
from whosehand.methods.protocol import Ranking
from whosehand.methods.registry import method_for
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.unanswered import attribution, questions_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.base import Record
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution, Candidate, Stored

_QUESTIONS_PER_TASK = 50
_CANDIDATES = 5


class _Batch(Record):
    """What one task scores: the rows from `start` up to `stop`, against one state of the references."""

    references: str
    start: int
    stop: int


def plan(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Every question of a job meets the same references, whatever is enrolled while it runs."""
    labels, unused = _references(cache, job_pages)
    if not labels:
        cause = f" For instance {unused[0].id}: {unused[0].reason}" if unused else ""
        raise UnusableInput(f"None of the known pages can serve as a reference.{cause}")
    questions = questions_of(job_pages.job, job_pages.asked)

    def record(connection: Connection) -> None:
        references.save_set(connection, labels)
        members.set_questions(connection, job_pages.job.id, questions)
        jobs.set_unused(connection, job_pages.job.id, unused)

    batches = _tasks(references.digest(labels), range(len(questions)), _QUESTIONS_PER_TASK)
    return Outcome([record], batches, then=NewTask(Step.CLOSE_JOB))


def score_pages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    digest, span = _arguments(task)
    method = method_for(job.options)
    with cache.catalogue.reading() as connection:
        labels = references.load_set(connection, digest)
        asked = members.of_questions(connection, job.id, span)
        job_pages = JobPages(
            job, asked, (), signatures.statuses(connection, method.version, (m.key for m in asked if m.key))
        )
    gallery = cache.gallery(method, labels)
    provenance = {"model": method.version, "references": digest}

    def answer(question: Sequence[Member]) -> Attribution:
        signed = [member for member in question if job_pages.status(member).verdict == "read"]
        failed = [member for member in question if job_pages.status(member).verdict == "failed"]
        if not signed:
            first = (failed or question)[0]
            return attribution(job, first, **job_pages.status(first)._asdict(), **provenance)
        try:
            ranking = gallery.rank(list(cache.signatures(method.version, [member.key or "" for member in signed])))
        except PageFailed as error:
            return attribution(job, signed[0], verdict="failed", reason=str(error), **provenance)
        verdict = _verdict(ranking, gallery.writers, labels, signed[0].key)
        notes = [verdict["reason"], *(f"{m.entry.source} failed: {job_pages.status(m).reason}" for m in failed)]
        return attribution(job, signed[0], **verdict | {"reason": " ".join(filter(None, notes))}, **provenance)

    rows = [(position, answer(question)) for position, question in _by_question(asked)]
    verdicts = {position: row.verdict for position, row in rows}
    outcomes = [(m, verdicts[m.question or 0] if (v := job_pages.status(m).verdict) == "read" else v) for m in asked]
    return Outcome(
        [partial(_store, job=job, rows=rows), partial(members.set_outcomes, job_id=job.id, outcomes=outcomes)]
    )


def fail_scoring(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    """A batch that cannot be scored is tried again one question at a time, so that it costs one row."""
    digest, span = _arguments(task)
    if len(span) > 1:
        return Outcome(children=_tasks(digest, span, 1))
    with cache.catalogue.reading() as connection:
        first = members.of_questions(connection, job.id, span)[0]
    return Outcome(
        [partial(_store, job=job, rows=[(span[0], attribution(job, first, verdict="failed", reason=reason))])]
    )


def _references(cache: WorkerCache, job_pages: JobPages) -> tuple[list[Label], list[Stored]]:
    """The job's known pages, which it enrols, or else all the archive's references; and those of no use."""
    known = [member for member in job_pages.own if member.known]
    if known:
        fit, refusals = job_pages.labelled(known)
        with cache.catalogue.writing() as connection:
            references.enrol(connection, fit)
            writers = references.writers_of(connection, fit)
    else:
        with cache.catalogue.reading() as connection:
            writers = references.writers_of(connection, job_pages.statuses)
            entries = pages.entries(connection, writers)
        fit, refusals = job_pages.labelled([Member(0, True, entry, key) for key, entry in sorted(entries.items())])
    kept = sorted(
        (writers[key], entry.document or key, entry.page, key) for key, entry in fit.items() if key in writers
    )
    return [Label(writer, document, key) for writer, document, _, key in kept], list(filter(None, refusals))


def _verdict(ranking: Ranking, writers: Sequence[str], labels: Sequence[Label], key: str | None) -> dict[str, Any]:
    best = [
        int(i) for i in np.argsort(-ranking.writers, kind="stable")[:_CANDIDATES] if np.isfinite(ranking.writers[i])
    ]
    closest: dict[str, str] = {}
    for index in np.argsort(-ranking.references, kind="stable"):
        closest.setdefault(labels[index].writer, labels[index].key)
        if all(writers[i] in closest for i in best):
            break
    nearest = writers[best[0]]
    if closest[nearest] == key:
        reason = "This page is itself a reference."
    else:
        reason = "" if ranking.identified else "No known writer matches well enough."
    return {
        "verdict": "identified" if ranking.identified else "unknown",
        "writer": nearest if ranking.identified else None,
        "nearest": nearest,
        "confidence": min(round(ranking.confidence, 3), 0.999),  # no match is a certainty
        "reason": reason,
        "candidates": [
            Candidate(writer=writers[i], score=round(float(ranking.writers[i]), 4), reference=closest[writers[i]])
            for i in best
        ],
    }


def _store(connection: Connection, job: Job, rows: Sequence[tuple[int, Attribution]]) -> None:
    results.add(connection, job.id, ((position, Result(row, row.key)) for position, row in rows))
    results.make_latest(connection, rows)


def _by_question(asked: Sequence[Member]) -> list[tuple[int, list[Member]]]:
    def position(member: Member) -> int:
        return member.question or 0

    return [(at, list(question)) for at, question in groupby(sorted(asked, key=position), position)]


def _tasks(digest: str, span: range, size: int) -> list[NewTask]:
    batches = (_Batch(references=digest, start=start, stop=min(start + size, span.stop)) for start in span[::size])
    return [
        NewTask(Step.SCORE_PAGES, f"rows-{batch.start + 1}-{batch.stop}", batch.model_dump_json().encode())
        for batch in batches
    ]


def _arguments(task: Task) -> tuple[str, range]:
    batch = _Batch.model_validate_json(task.payload or b"")
    return batch.references, range(batch.start, batch.stop)
