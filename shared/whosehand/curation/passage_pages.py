"""Makes a page of a passage when a person first decides on it, so that it is named and enrolled like any other."""

import re

from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, passages, results
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.errors import NotFound
from whosehand.records.decisions import Choice
from whosehand.records.jobs import Request
from whosehand.records.rows import Passage, Stored


def passage_meant(connection: Connection, choice: Choice) -> Passage | None:
    """Find the passage that a choice is about, by its page and number or by its key, and see that it is a page.

    Raises:
        NotFound: The page has no passage of that number.
    """
    name = choice.pages[0] if len(choice.pages) == 1 and choice.action != "split" else ""
    if choice.passage:
        key = pages.resolve(connection, name)
        rows = passages.of_page(connection, key, choice.job)
        if not rows:
            who = f"Job {choice.job} has not" if choice.job else "No job has"
            raise NotFound(f"{who} divided {name} into passages. `whosehand passages` does that.")
        if choice.passage > len(rows):
            raise NotFound(f"{name} has no passage {choice.passage}: job {rows[0].job} found {len(rows)}.")
        row = rows[choice.passage - 1]
    elif _is_new_key(connection, name) and (found := passages.with_key(connection, name)):
        key, row = found
    else:
        return None
    if not pages.exists(connection, row.key or ""):
        _add(connection, key, row)
    return row


def _is_new_key(connection: Connection, name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", name)) and not pages.exists(connection, name)


def _add(connection: Connection, page_key: str, row: Passage) -> None:
    """Catalogue a passage as a region, in an `add` job that ends at once. It is signed when it is first needed."""
    assert row.box and row.key
    page = members.last_entry(connection, page_key, row.id) or pages.get(connection, page_key)
    member = Member(0, False, page.passage(row.box), row.key)
    job_id, _ = jobs.create(connection, Request(kind="add"), f"passage {row.key}", None)
    pages.add(connection, {row.key: member.entry}, rename=False)
    members.add(connection, job_id, [member])
    members.set_outcomes(connection, job_id, [(member, "added")])
    added = Stored(**member.names, verdict="added", reason=f"Passage {row.passage} of {row.id}.", key=row.key)
    results.add(connection, job_id, [(0, Result(added, row.key))])
    jobs.advance(connection, job_id, done=1, total=1)
    jobs.end(connection, job_id, "done")
