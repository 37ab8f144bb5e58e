"""Scores a job's pages against references: it fixes the references, then shares the pages out in batches."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, results, standing
from whosehand.catalogue.database import chunks, lock
from whosehand.catalogue.members import Member
from whosehand.catalogue.reference_sets import Label
from whosehand.catalogue.results import Result
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import PageFailed
from whosehand.methods.documents import DocumentRanking, PageAlone, rank_document
from whosehand.methods.protocol import Ranking
from whosehand.pipeline import fixed_references, reference_fixing
from whosehand.pipeline.documents import with_documents
from whosehand.pipeline.earlier_rows import number_questions
from whosehand.pipeline.job_pages import read_pages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.unanswered import attribution, stored_questions
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.base import Record
from whosehand.records.jobs import Job
from whosehand.records.rows import DISAGREEMENT, Attribution, Candidate, DocumentPage

ONLY_OWN_INK = {"verdict": "unknown", "reason": "No reference shows any other page."}

_QUESTIONS_PER_TASK = 50
_CANDIDATES = 5
_JUDGED = ("identified", "unknown")
_OWN_INK = "The references that show this same page were set aside."


class _Batch(Record):
    """What one task scores: those of the rows from `start` up to `stop` that are not finished."""

    start: int
    stop: int


def plan(cache: WorkerCache, job: Job) -> Outcome:
    """Fix the references, and fan out into batches."""
    with cache.catalogue.reading() as connection:
        finished = results.finished_positions(connection, job.id)
        numbered = enumerate(stored_questions(connection, job))
        waiting = [at for at, pages in numbered if finished.isdisjoint(page.question for page in pages)]
    fix = reference_fixing.fixing(cache, job)

    def record(connection: Connection) -> None:
        number_questions(connection, job.id, stored_questions(connection, job))
        fix(connection)
        if not waiting:
            jobs.end(connection, job.id, "done")

    batches = [_task(range(chunk[0], chunk[-1] + 1)) for chunk in chunks(waiting, _QUESTIONS_PER_TASK)]
    return Outcome([record], batches, then=NewTask(Step.CLOSE_JOB))


def score_pages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Score one batch of questions, and store their rows."""
    if (fixed := fixed_references.of_job(cache, job)) is None:
        return Outcome()  # the job was retried or restarted, and this task has lost its lease
    with cache.catalogue.reading() as connection:
        asked = _unanswered(connection, job, task)
    job_pages, (digest, labels, enrolled, gallery, _) = read_pages(cache, job, asked), fixed
    provenance, by_document = {"model": job_pages.version, "references": digest}, job.options.by == "document"

    def answer(question: Sequence[Member]) -> Attribution:
        signed = [member for member in question if job_pages.status(member).verdict == "read"]
        if by_document:
            signed = _each_once(signed)
        failed = [member for member in question if job_pages.status(member).verdict == "failed"]
        if not signed:
            first = (failed or question)[0]
            return attribution(job, first, **job_pages.status(first)._asdict(), **provenance)
        arrays = list(cache.signatures(job_pages.version, [member.key or "" for member in signed]))
        own = fixed.own_ink([member.entry for member in signed], arrays)
        verdict: dict[str, Any] = dict(ONLY_OWN_INK)
        try:
            if len(own) < len(labels) and by_document and len(signed) > 1:
                verdict = _document_verdict(
                    rank_document(gallery, arrays, sorted(own)), signed, gallery.writers, labels
                )
            elif len(own) < len(labels):
                verdict = verdict_of(gallery.rank(arrays, sorted(own)), gallery.writers, labels)
        except PageFailed as error:
            if not own:
                return attribution(job, signed[0], verdict="failed", reason=str(error), **provenance)
            verdict["reason"] = str(error)
        notes = [
            verdict["reason"],
            _OWN_INK if any(labels[index].key not in {member.key for member in signed} for index in own) else "",
            *(f"{m.entry.source} failed: {job_pages.status(m).reason}" for m in failed),
        ]
        # A reference shows its label, which is no answer for the other pages of its document.
        lead = next((member for member in signed if member.key not in enrolled or not by_document), signed[0])
        return attribution(job, lead, **verdict | {"reason": " ".join(filter(None, notes))}, **provenance)

    rows = {position: answer(question) for position, question in _by_question(asked)}
    answers = {
        at: job_pages.with_turn(Result(row, row.key, verdict="identified" if row.key in enrolled else None))
        for at, row in rows.items()
    }
    verdicts = {position: result.listed_under or "" for position, result in answers.items()}
    outcomes = [(m, verdicts[m.question or 0] if (v := job_pages.status(m).verdict) == "read" else v) for m in asked]
    latest = {
        member.key: member.question or 0
        for member, outcome in outcomes
        if member.key and outcome != "failed" and (outcome in _JUDGED or rows[member.question or 0].key == member.key)
    }

    def record(connection: Connection) -> None:
        lock(connection, "labels")
        results.add(connection, job.id, answers.items())
        results.make_latest(connection, {key: (job.id, position) for key, position in latest.items()})
        standing.settle(connection, latest)
        members.set_outcomes(connection, job.id, outcomes)

    return Outcome([record])


def fail_scoring(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    """Give up on a batch. It is tried again one question at a time, so that a failure costs one row."""
    with cache.catalogue.reading() as connection:
        questions = _by_question(_unanswered(connection, job, task))
    if len(questions) != 1:
        return Outcome(children=[_task(range(position, position + 1)) for position, _ in questions])
    position, (first, *_) = questions[0]
    row = attribution(job, first, verdict="failed", reason=reason)
    return Outcome([partial(results.add, job_id=job.id, new=[(position, Result(row, row.key))])])


def verdict_of(ranking: Ranking, writers: Sequence[str], labels: Sequence[Label]) -> dict[str, Any]:
    """Give the fields of a row that state a ranking."""
    best = [
        int(i) for i in np.argsort(-ranking.writers, kind="stable")[:_CANDIDATES] if np.isfinite(ranking.writers[i])
    ]
    closest: dict[str, str] = {}
    for index in np.argsort(-ranking.references, kind="stable"):
        closest.setdefault(labels[index].writer, labels[index].key)
        if all(writers[i] in closest for i in best):
            break
    nearest = writers[best[0]]
    return {
        "verdict": "identified" if ranking.identified else "unknown",
        "writer": nearest if ranking.identified else None,
        "nearest": nearest,
        "confidence": _rounded(ranking.confidence),
        "reason": "" if ranking.identified else "No known writer matches well enough.",
        "candidates": [
            Candidate(writer=writers[i], score=round(float(ranking.writers[i]), 4), reference=closest[writers[i]])
            for i in best
        ],
    }


def _document_verdict(
    found: DocumentRanking, signed: Sequence[Member], writers: Sequence[str], labels: Sequence[Label]
) -> dict[str, Any]:
    verdict = verdict_of(found.ranking, writers, labels)
    listed = [_document_page(member, alone, writers) for member, alone in zip(signed, found.pages, strict=True)]
    unlike = [page.id for page in listed if page.nearest not in (None, verdict["nearest"])]
    if found.disagrees:
        verdict["reason"] = DISAGREEMENT
    elif found.may_disagree:
        more = f" and {len(unlike) - 1} more" if unlike[1:] else ""
        verdict["reason"] = f"Its pages may disagree: alone, {unlike[0]}{more} would be nearer to another writer."
    return verdict | {"pages": listed}


def _document_page(member: Member, alone: PageAlone | None, writers: Sequence[str]) -> DocumentPage:
    said = member.names | {name: getattr(member.entry, name) for name in ("checksum", "region", "canvas")}
    if alone:
        said |= {"nearest": writers[alone.nearest], "confidence": _rounded(alone.confidence)}
        said["writer"] = said["nearest"] if alone.identified else None
    return DocumentPage(**said, key=member.key or "")


def _rounded(confidence: float) -> float:
    return min(round(confidence, 3), 0.999)  # no match is a certainty


def _each_once(signed: Sequence[Member]) -> list[Member]:
    """Drop the pages that came earlier under another name: they are no further evidence."""
    first: dict[str | None, Member] = {}
    for member in signed:
        first.setdefault(member.key, member)
    return list(first.values())


def _by_question(asked: Sequence[Member]) -> list[tuple[int, list[Member]]]:
    def position(member: Member) -> int:
        return member.question or 0

    return [(at, list(question)) for at, question in groupby(sorted(asked, key=position), position)]


def _task(span: range) -> NewTask:
    batch = _Batch(start=span.start, stop=span.stop)
    return NewTask(Step.SCORE_PAGES, f"rows-{span.start + 1}-{span.stop}", batch.model_dump_json().encode())


def _unanswered(connection: Connection, job: Job, task: Task) -> list[Member]:
    batch = _Batch.model_validate_json(task.payload or b"")
    span = range(batch.start, batch.stop)
    finished = results.finished_positions(connection, job.id, span)
    asked = members.of_questions(connection, job.id, span)
    named = with_documents(asked) if job.options.by == "document" else asked
    return [member for member in named if member.question not in finished]
