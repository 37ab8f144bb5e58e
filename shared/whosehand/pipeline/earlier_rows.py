"""Keeps the rows that a job has already given, when it is retried or ended early."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection

from whosehand.catalogue import members, results
from whosehand.catalogue.database import lock
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result


def number_questions(connection: Connection, job_id: str, questions: Iterable[Sequence[Member]]) -> None:
    """Give each question the position of its row. Earlier rows move along if a scan has opened into more pages."""
    lock(connection, "labels")
    moves: dict[int, int] = {}

    def noted() -> Iterator[Sequence[Member]]:
        for position, pages in enumerate(questions):
            moves.update((page.question, position) for page in pages if page.question is not None)
            yield pages

    members.set_questions(connection, job_id, noted())
    results.renumber(connection, job_id, moves)


def keeping(earlier: Iterable[Result], new: Iterable[Result]) -> Iterator[Result]:
    """Yield the new rows in order but, for a page that has earlier ones, those in their place."""
    kept: dict[tuple[object, ...], list[Result]] = {}
    for result in earlier:
        kept.setdefault(page_of_row(result), []).append(result)
    for result in new:
        if (page := page_of_row(result)) in kept:
            yield from kept[page]
            kept[page] = []
        else:
            yield result


def page_of_row(result: Result) -> tuple[object, ...]:
    """Give the id, source, page number and key of the page that a row is about."""
    return *(getattr(result.row, name, None) for name in ("id", "source", "page")), result.page_key
