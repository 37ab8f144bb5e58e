"""The hands that `changes` has lettered in volumes, and the names that people have given them.

Letters hold within one job only. So a name is kept with the pages that the hand then had, and outlasts any rerun.
"""

import json
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select

from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import decisions, followers, jobs, results

_IS_VOLUME = (jobs.c.id == results.c.job_id) & (jobs.c.kind == "changes")
_NAMES_PAGE = (decisions.c.id == followers.c.decision_id) & (decisions.c.subject == "volume")


def job_ids(connection: Connection) -> list[str]:
    """List the `changes` jobs that are done, newest first."""
    done = select(jobs.c.id).where(jobs.c.kind == "changes", jobs.c.state == "done")
    return list(connection.scalars(done.order_by(jobs.c.created.desc())))


def hands_in(connection: Connection, job_id: str) -> dict[str, str]:
    """Give the hand of each page of one volume that has one, in the volume's order."""
    return {key: hand for key, (_, hand) in _hands(connection, jobs.c.id == job_id).items()}


def latest_hands(connection: Connection, keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Give the newest job that found a hand for each of these pages, and that hand."""
    return {
        key: found for chunk in chunks(keys) for key, found in _hands(connection, results.c.page_key.in_(chunk)).items()
    }


def page_keys(connection: Connection) -> set[str]:
    """Give the pages that have a hand in some volume."""
    return set(_hands(connection))


def namings(connection: Connection, keys: Iterable[str]) -> dict[str, int]:
    """Give the id of the decision that names the hand of each of these pages that has one."""
    newest = select(followers.c.page_key, func.max(decisions.c.id)).join(decisions, _NAMES_PAGE)
    newest = newest.where(decisions.c.undone.is_(None)).group_by(followers.c.page_key)
    return {
        key: decision_id
        for chunk in chunks(keys)
        for key, decision_id in connection.execute(newest.where(followers.c.page_key.in_(chunk)))
    }


def namings_in_force(connection: Connection) -> set[int]:
    """Give the ids of the decisions that still name the hand of some page."""
    newest = select(func.max(decisions.c.id)).join(followers, _NAMES_PAGE).where(decisions.c.undone.is_(None))
    return set(connection.scalars(newest.group_by(followers.c.page_key).distinct()))


def writers_ever_named(connection: Connection) -> dict[int, str]:
    """Give the writer's id in each decision on a volume's hand, whether or not it stands."""
    said = select(decisions.c.id, decisions.c.choice).where(decisions.c.subject == "volume")
    return {decision_id: json.loads(choice)["writer"] for decision_id, choice in connection.execute(said)}


def _hands(connection: Connection, *conditions: ColumnElement[bool]) -> dict[str, tuple[str, str]]:
    if connection.scalar(select(jobs.c.id).where(jobs.c.kind == "changes").limit(1)) is None:
        return {}  # else every row that any job has given these pages would be looked at
    found = select(results.c.page_key, results.c.job_id, results.c.record).join(jobs, _IS_VOLUME).where(*conditions)
    rows = connection.execute(found.order_by(jobs.c.created, results.c.position))
    return {key: (job_id, hand) for key, job_id, record in rows if (hand := json.loads(record).get("hand"))}
