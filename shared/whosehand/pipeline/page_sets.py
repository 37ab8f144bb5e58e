"""Finds the stored pages that a question chooses."""

from collections.abc import Callable, Iterable

from sqlalchemy import Connection

from whosehand.catalogue import hands, pages, references
from whosehand.questions import PageSet
from whosehand.records.entries import Entry

_KEYS: dict[PageSet, Callable[[Connection], Iterable[str]]] = {
    PageSet.ALL: pages.keys,
    PageSet.UNLABELLED: pages.unlabelled,
    PageSet.REFERENCES: references.keys,
    PageSet.GROUPED: hands.grouped,
}


def keys(connection: Connection, page_set: PageSet | None) -> set[str]:
    """Give the keys of a set of pages; none for no set."""
    return set(_KEYS[page_set](connection)) if page_set else set()


def entries(connection: Connection, page_set: PageSet | None) -> dict[str, Entry]:
    """Give the pages by key. A reference comes with the writer that it has now."""
    if page_set is PageSet.REFERENCES:
        return references.current(connection)
    if page_set is PageSet.UNLABELLED:
        return pages.unlabelled(connection)
    return pages.entries(connection, keys(connection, page_set))
