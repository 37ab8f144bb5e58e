"""Choices among the archive's pages, as conditions, and what can be learnt of them without fetching them all."""

from collections.abc import Iterator

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, select, true

from whosehand.catalogue.schema import members, pages, signatures, slots

Choice = ColumnElement[bool]

ALL: Choice = true()
UNLABELLED: Choice = pages.c.writer.is_(None)
REFERENCES: Choice = pages.c.writer.is_not(None)
GROUPED: Choice = pages.c.grouped_as.is_not(None)


def of_job(job_id: str, known: bool | None = None) -> Choice:
    """Choose a job's pages: all, or the known ones, or those that it asks about."""
    which = [] if known is None else [members.c.known == known]
    return pages.c.key.in_(select(members.c.page_key).where(members.c.job_id == job_id, *which))


def signed_by(version: str) -> Choice:
    return pages.c.key.in_(select(slots.c.page_key).where(slots.c.version == version))


def keys(connection: Connection, choice: Choice) -> list[str]:
    return list(connection.scalars(select(pages.c.key).where(choice)))


def exceed(connection: Connection, choice: Choice, count: int) -> bool:
    """Tell whether there are more than `count`."""
    return connection.scalar(select(pages.c.key).where(choice).offset(count).limit(1)) is not None


def places(connection: Connection, choice: Choice) -> Iterator[tuple[str, int, str]]:
    """Yield the source, number and key of each page."""
    for key, stored in connection.execute(
        select(*pages.c["key", "entry"]).where(choice).execution_options(yield_per=2_000)
    ):
        entry = from_json(stored)
        yield entry["source"], entry.get("page") or 1, key


def untried(connection: Connection, choice: Choice, version: str, most: int) -> list[str]:
    """Return up to `most` of the pages on which a version has not been tried."""
    tried = select(signatures.c.page_key).where(signatures.c.page_key == pages.c.key, signatures.c.version == version)
    return sorted(connection.scalars(select(pages.c.key).where(choice, ~tried.exists()).limit(most)))


def signed_slots(connection: Connection, choice: Choice, version: str) -> list[int]:
    """Return the slots of the pages that have a signature, in the order of their keys."""
    slot = select(slots.c.slot).where(slots.c.page_key == pages.c.key, slots.c.version == version).scalar_subquery()
    found = select(slot).select_from(pages).where(choice).order_by(pages.c.key)
    return [each for each in connection.scalars(found.execution_options(yield_per=10_000)) if each is not None]
