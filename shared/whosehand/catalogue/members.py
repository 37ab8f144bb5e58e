"""The pages of a job, in the user's order and under the user's names."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, literal, select, tuple_, update

from whosehand.catalogue import searching
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import jobs, members, pages
from whosehand.records.entries import Entry

_AT_A_TIME = 2_000
_PLACE = tuple_(members.c.position, members.c.number)


@dataclass(frozen=True)
class Member:
    """A page of a job or, while it has no key, a scan that is not yet opened or cannot be."""

    position: int
    known: bool
    entry: Entry
    key: str | None = None
    question: int | None = None

    @property
    def number(self) -> int:
        return self.entry.page or 1

    @property
    def names(self) -> dict[str, Any]:
        """The columns that name it in a row."""
        return self.entry.names


def add(connection: Connection, job_id: str, new: Iterable[Member]) -> None:
    for chunk in chunks(new):
        values = [
            {
                "job_id": job_id,
                "position": member.position,
                "number": member.number,
                "known": member.known,
                "name": member.names["id"],
                "source": member.entry.source,
                "checksum": member.entry.checksum,
                "page_key": member.key,
                "entry": member.entry.model_dump_json(exclude_defaults=True),
            }
            for member in chunk
        ]
        connection.execute(insert(members), values)
        searching.add_names(connection, ((member.key, member.entry) for member in chunk if member.key))


def add_stored(connection: Connection, job_id: str, keys: Iterable[str], *, labelled: bool) -> int:
    """Make stored pages the first that a job asks about, under the names that they have, and return how many they are.

    Args:
        labelled: Whether to take only references, each with the writer that it has now.
    """
    found, positions = select(*pages.c["key", "entry", "writer"]), count()
    for chunk in chunks(keys):
        stored = {key: rest for key, *rest in connection.execute(found.where(pages.c.key.in_(chunk)))}
        values = []
        for key in (key for key in chunk if key in stored and (stored[key][1] or not labelled)):
            text, writer = stored[key]
            entry = from_json(text)  # a record would take several times as long, for each of a million
            values.append(
                {
                    "job_id": job_id,
                    "position": next(positions),
                    "number": entry.get("page") or 1,
                    "known": False,
                    "name": entry.get("id") or entry["source"],
                    "source": entry["source"],
                    "checksum": entry["checksum"],
                    "page_key": key,
                    "entry": json.dumps(entry | {"writer": writer}, ensure_ascii=False) if labelled else text,
                }
            )
        if values:
            connection.execute(insert(members), values)
    return next(positions)


def copy(connection: Connection, job_id: str, new_id: str) -> None:
    """Give a new job the pages of another."""
    kept = [column for column in members.c if column.name not in ("job_id", "question", "outcome")]
    theirs = select(literal(new_id), *kept).where(members.c.job_id == job_id)
    connection.execute(insert(members).from_select([members.c.job_id, *kept], theirs))


def replace(connection: Connection, job_id: str, position: int, new: Iterable[Member]) -> None:
    """Put a scan's pages, or its failure, in the scan's place."""
    connection.execute(delete(members).where(members.c.job_id == job_id, members.c.position == position))
    add(connection, job_id, new)


def of_job(connection: Connection, job_id: str) -> list[Member]:
    return _select(connection, members.c.job_id == job_id)


def asked(connection: Connection, job_id: str) -> Iterator[Member]:
    """Yield the pages that a job asks about, fetching a few at a time."""
    position, number = 0, 0
    while found := starting_at(connection, job_id, position, number, _AT_A_TIME):
        yield from found
        position, number = found[-1].position, found[-1].number + 1


def places(connection: Connection, job_id: str) -> Iterator[tuple[int, int]]:
    """Yield the position and number of each page that a job asks about."""
    return _streamed(connection, job_id, members.c.position, members.c.number)


def asked_keys(connection: Connection, job_id: str) -> Iterator[str]:
    """Yield the keys of the pages that a job asks about, in its order, each as often as it was given."""
    return (key for (key,) in _streamed(connection, job_id, members.c.page_key) if key)


def starting_at(connection: Connection, job_id: str, position: int, number: int, most: int) -> list[Member]:
    """Return up to `most` of the pages that a job asks about, from a position and number on."""
    return _select(connection, members.c.job_id == job_id, ~members.c.known, (position, number) <= _PLACE, limit=most)


def with_keys(connection: Connection, job_id: str, keys: Iterable[str | None]) -> list[Member]:
    """Return those of a job's pages that have these keys, or that have none, in its order."""
    wanted, in_job = set(keys), (members.c.job_id + "") == job_id  # so that the database goes by the keys' index
    found = _select(connection, members.c.job_id == job_id, members.c.page_key.is_(None)) if None in wanted else []
    for chunk in chunks(wanted - {None}):
        found += _select(connection, in_job, members.c.page_key.in_(chunk))
    return sorted(found, key=lambda member: (member.position, member.number))


def exceed(connection: Connection, job_id: str, most: int) -> bool:
    """Tell whether a job has more than `most` pages, its known ones included."""
    return (
        connection.scalar(select(members.c.position).where(members.c.job_id == job_id).offset(most).limit(1))
        is not None
    )


def has_known(connection: Connection, job_id: str) -> bool:
    """Tell whether a job was given known pages. They follow the others."""
    last = select(members.c.known).where(members.c.job_id == job_id).order_by(members.c.position.desc()).limit(1)
    return bool(connection.scalar(last))


def known(connection: Connection, job_id: str) -> list[Member]:
    return _select(connection, members.c.job_id == job_id, members.c.known) if has_known(connection, job_id) else []


def sent_from_several_files(connection: Connection, job_id: str) -> set[str]:
    """Find those of a job's pages that were ever sent from another source than they have there."""
    other = members.alias()
    differs = select(other.c.source).where(other.c.page_key == members.c.page_key, other.c.source != members.c.source)
    return set(connection.scalars(select(members.c.page_key).where(members.c.job_id == job_id, differs.exists())))


def at(connection: Connection, job_id: str, position: int) -> Member:
    """Return the scan at a position, before it is opened."""
    return _select(connection, members.c.job_id == job_id, members.c.position == position)[0]


def has_page(connection: Connection, job_id: str, key: str, *, known: bool) -> bool:
    """Tell whether a page is among a job's known pages, or else among those that it asks about."""
    # The job is picked here: named in the query, it would lead the database to walk all that job's pages.
    return job_id in connection.scalars(
        select(members.c.job_id).where(members.c.page_key == key, members.c.known == known)
    )


def of_questions(connection: Connection, job_id: str, questions: range) -> list[Member]:
    return _select(connection, members.c.job_id == job_id, members.c.question.between(questions[0], questions[-1]))


def sources_of(connection: Connection, keys: Iterable[str]) -> dict[str, dict[str, str]]:
    """Find every source that each page was ever sent from, each with one of the ids that it had there."""
    found: dict[str, dict[str, str]] = {}
    for chunk in chunks(keys):
        sent = select(members.c.page_key, members.c.source, members.c.name).where(members.c.page_key.in_(chunk))
        for key, source, name in sorted(map(tuple, connection.execute(sent.distinct()))):
            found.setdefault(key, {}).setdefault(source, name)
    return found


def last_sent(connection: Connection, keys: Iterable[str]) -> dict[str, float]:
    """Find when the newest job on each page was made."""
    newest = select(members.c.page_key, func.max(jobs.c.created)).join(jobs).group_by(members.c.page_key)
    return {
        key: created
        for chunk in chunks(keys)
        for key, created in connection.execute(newest.where(members.c.page_key.in_(chunk)))
    }


def last_entry(connection: Connection, key: str, name: str) -> Entry | None:
    """Find how a page was described when it was last sent under this id or source."""
    named = (members.c.name == name) | (members.c.source == name)
    sent = select(members.c.entry).join(jobs).where(members.c.page_key == key, named)
    entry = connection.scalar(sent.order_by(jobs.c.created.desc(), members.c.position).limit(1))
    return None if entry is None else Entry.model_validate_json(entry)


def set_questions(connection: Connection, job_id: str, questions: Iterable[Sequence[Member]]) -> None:
    """Note which row answers for each page."""
    _set(connection, job_id, "question", ((page, index) for index, pages in enumerate(questions) for page in pages))


def set_outcomes(connection: Connection, job_id: str, outcomes: Iterable[tuple[Member, str]]) -> None:
    _set(connection, job_id, "outcome", outcomes)


def set_outcome_between(connection: Connection, job_id: str, first: Member, last: Member, outcome: str) -> None:
    """Give one outcome to two pages, and to all those between them."""
    between = (first.position, first.number) <= _PLACE, (last.position, last.number) >= _PLACE
    connection.execute(update(members).where(members.c.job_id == job_id, *between).values(outcome=outcome))


def set_every_outcome(connection: Connection, job_id: str, outcome: str | None) -> None:
    connection.execute(update(members).where(members.c.job_id == job_id).values(outcome=outcome))


def forget_questions(connection: Connection, job_id: str) -> None:
    connection.execute(update(members).where(members.c.job_id == job_id).values(question=None))


def set_entries(connection: Connection, job_id: str, changed: Iterable[Member]) -> None:
    _set(connection, job_id, "entry", ((each, each.entry.model_dump_json(exclude_defaults=True)) for each in changed))


def account(connection: Connection, job_id: str) -> dict[str, int]:
    """Count the job's own pages, without its known ones, by outcome. A page with no outcome has failed."""
    counted = select(members.c.outcome, func.count()).where(members.c.job_id == job_id, ~members.c.known)
    totals: dict[str, int] = {}
    for outcome, number in connection.execute(counted.group_by(members.c.outcome)):
        totals[outcome or "failed"] = totals.get(outcome or "failed", 0) + number
    return dict(sorted(totals.items()))


def _streamed(connection: Connection, job_id: str, *columns: ColumnElement[Any]) -> Iterator[Any]:
    found = select(*columns).where(members.c.job_id == job_id, ~members.c.known)
    in_order = found.order_by(members.c.position, members.c.number)
    return map(tuple, connection.execute(in_order.execution_options(yield_per=_AT_A_TIME)))


def _select(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Member]:
    columns = members.c.position, members.c.known, members.c.entry, members.c.page_key, members.c.question
    found = select(*columns).where(*conditions).order_by(members.c.position, members.c.number)
    rows = connection.execute(found.limit(limit))
    return [Member(position, known, Entry.model_validate_json(entry), *rest) for position, known, entry, *rest in rows]


def _set(connection: Connection, job_id: str, column: str, values: Iterable[tuple[Member, object]]) -> None:
    statement = (
        update(members)
        .where(members.c.job_id == job_id, members.c.position == bindparam("p"), members.c.number == bindparam("n"))
        .values({column: bindparam("value")})
    )
    for chunk in chunks(values):
        connection.execute(statement, [{"p": page.position, "n": page.number, "value": value} for page, value in chunk])
