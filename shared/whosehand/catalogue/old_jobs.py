"""Finds the jobs on which something still rests, and deletes others."""

import json
from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from whosehand.catalogue.schema import (
    decisions,
    job_keys,
    jobs,
    members,
    pages,
    pruned_jobs,
    reference_uses,
    results,
    tasks,
)

_DIVIDING = ("changes", "passages")


def ended_before(connection: Connection, time: float) -> list[str]:
    """List the jobs that had ended by some time, oldest first, but those that only stored pages last."""
    found = select(jobs.c.id).where(jobs.c.state != "running", jobs.c.finished <= time)
    return list(connection.scalars(found.order_by(jobs.c.kind.in_(("add", "enrol")), jobs.c.created)))


def had_ended(connection: Connection, job_id: str, time: float) -> bool:
    return connection.scalar(select(jobs.c.id).where(jobs.c.id == job_id, jobs.c.finished <= time)) is not None


def has_a_latest_answer(connection: Connection, job_id: str) -> bool:
    """Tell whether a job gave some page its latest attribution."""
    found = select(members.c.position).join(pages, pages.c.key == members.c.page_key)
    return connection.scalar(found.where(members.c.job_id == job_id, pages.c.answer_job == job_id).limit(1)) is not None


def with_latest_divisions(connection: Connection) -> set[str]:
    """Find the jobs that were the last to give some page its hand in a volume, or its passages."""
    kept = set[str]()
    for kind in _DIVIDING:
        answered = results.c.verdict.is_(None) | results.c.verdict.not_in(("failed", "too_little_writing"))
        found = select(results.c.page_key, jobs.c.id).join(jobs).where(jobs.c.kind == kind, answered)
        found = found.where(jobs.c.state != "running")  # its rows do not stand yet, and may still be dropped
        kept.update({row.page_key: row.id for row in connection.execute(found.order_by(jobs.c.created))}.values())
    return kept


def behind_decisions(connection: Connection) -> set[str]:
    """Find the jobs whose rows people had before them as they decided, even if they have since undone it.

    That is the job which a decision names, or which had given its page's latest answer. Where neither is on record, it
    is the last that had by then answered for the page, divided it or grouped the pages, and any that ended later.
    """
    noted = connection.execute(select(decisions.c.choice, decisions.c.rests_on))
    named = {job_id for choice, rests_on in noted for job_id in (json.loads(choice).get("job"), rests_on) if job_id}
    seen = select(decisions.c.id, decisions.c.date, jobs.c.kind, jobs.c.id, jobs.c.finished).select_from(decisions)
    earlier = jobs.c.created <= decisions.c.date
    by_member = (jobs.c.id == members.c.job_id) & earlier & (members.c.outcome != "failed")
    dividing = select(jobs.c.id).where(jobs.c.kind == "passages").correlate(None)
    names_no_answer = decisions.c.rests_on.is_(None) | decisions.c.rests_on.in_(dividing)
    queries = [
        seen.join(members, members.c.page_key == decisions.c.page_key).join(
            jobs, by_member & (jobs.c.kind == "identify") & names_no_answer
        ),
        seen.join(pages, pages.c.key == decisions.c.page_key)  # a passage is a page of its own, in the same scan
        .join(members, members.c.checksum == pages.c.checksum)
        .join(jobs, by_member & (jobs.c.kind == "passages")),
        seen.join(jobs, earlier & (jobs.c.kind == "group") & (jobs.c.state == "done")).where(
            decisions.c.subject == "hands"
        ),
    ]
    ended: defaultdict[tuple[int, str], list[tuple[float, str]]] = defaultdict(list)
    for query in queries:
        for decision_id, date, kind, job_id, finished in connection.execute(query.distinct()):
            if finished is None or finished > date:
                named.add(job_id)
            else:
                ended[decision_id, kind].append((finished, job_id))
    return named | {max(before)[1] for before in ended.values()}


def holds_a_name(connection: Connection, job_id: str, going: list[str]) -> bool:
    """Tell whether a job is the last, beside some that are `going`, to know a page or scan by one of its names.

    Pages are found, and erased, by the names that jobs have for them.
    """
    other = members.alias()

    def alone(*same: ColumnElement[bool]) -> ColumnElement[bool]:
        # The text that is added to a column keeps the database from choosing that column's index.
        elsewhere = (other.c.job_id + "").not_in([job_id, *going]), other.c.source + "" == members.c.source
        return ~select(other.c.job_id).where(*same, *elsewhere).exists()

    opened = alone(other.c.page_key == members.c.page_key, other.c.name + "" == members.c.name)
    unopened = alone(other.c.name == members.c.name, (other.c.checksum + "").is_not_distinct_from(members.c.checksum))
    is_opened = members.c.page_key.is_not(None)
    found = select(members.c.position).where(members.c.job_id == job_id, (is_opened & opened) | (~is_opened & unopened))
    return connection.scalar(found.limit(1)) is not None


def drop(connection: Connection, job_id: str) -> None:
    """Delete a job, with its rows."""
    for table in (results, members, tasks, job_keys, reference_uses):
        connection.execute(delete(table).where(table.c.job_id == job_id))
    connection.execute(delete(jobs).where(jobs.c.id == job_id))
    connection.execute(insert(pruned_jobs).values(id=job_id))
