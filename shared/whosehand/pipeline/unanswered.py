"""The rows of pages that get no answer, and what all attributions have in common."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from whosehand.catalogue import members
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.methods.registry import METHODS
from whosehand.pipeline.documents import with_documents
from whosehand.questions import question_for
from whosehand.records.jobs import Job
from whosehand.records.rows import ROW_TYPES, Attribution, PageRow


def questions_of(job: Job, asked: Sequence[Member]) -> list[list[Member]]:
    """Gather the pages behind each row: one each or, if the question pools them, those of a document."""
    questions: dict[object, list[Member]] = {}
    for index, member in enumerate(with_documents(asked) if job.options.by == "document" else asked):
        questions.setdefault(_document(job, member) or index, []).append(member)
    return list(questions.values())


def stored_questions(connection: Connection, job: Job) -> Iterable[list[Member]]:
    """Give `questions_of` a job. Unless it pools pages, they are fetched as they are used."""
    asked = members.asked(connection, job.id)
    if job.options.by == "document" or METHODS[job.options.method].per_document:
        return questions_of(job, list(asked))
    return ([member] for member in asked)


def attribution(job: Job, member: Member, **answer: Any) -> Attribution:
    """Make the row for a page, or for the document that it stands for. A writer given with it is a user's column."""
    said: dict[str, Any] = {"id": _document(job, member) or member.names["id"], "model": "", "references": ""}
    return Attribution(
        **member.names | member.entry.description | said | answer,
        key=member.key,
        job=job.id,
        method=job.options.method,
        date=datetime.now(UTC).replace(microsecond=0),
    )


def unanswered(job: Job, member: Member, verdict: str, reason: str) -> Result | None:
    """Make the row that says why a page has no answer, for the kinds of job that have a row per page."""
    row_type = ROW_TYPES[job.kind]
    if row_type is Attribution:
        return Result(attribution(job, member, verdict=verdict, reason=reason), member.key)
    if not issubclass(row_type, PageRow):
        return None
    said = {"verdict": verdict, "key": member.key, "reason": reason}
    if "verdict" not in row_type.model_fields:
        said["reason"] = f"{verdict}: {reason}"
    columns = {name: value for name, value in said.items() if name in row_type.model_fields}
    return Result(row_type.model_validate(member.names | columns), member.key, verdict=verdict)


def _document(job: Job, member: Member) -> str | None:
    return question_for(job.kind).document_of(job.options, member.entry)
