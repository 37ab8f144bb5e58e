"""Finds pages by a part of any id that they were sent under, or of their document.

Each such name is stored once for its page, in a form in which a search is a plain test for a substring.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, delete, func, or_, select

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import members, page_names, pages
from whosehand.records.entries import Entry

_NUMBER = re.compile("[0-9]+")
_SEPARATORS = re.compile(r"[\s_.,:;/#-]+")
_FEW = 500


def searched_as(name: str) -> str:
    """Return a name without case, separators or leading zeros, and with a mark on each side of every number.

    So `Add 4002` is a part of `MS_Add_04002`, but `Add 400` is not.
    """
    plain = unicodedata.normalize("NFKC", name).casefold()
    return _SEPARATORS.sub("", _NUMBER.sub(lambda number: f"<{number[0].lstrip('0')}>", plain))


def add_names(connection: Connection, sent: Iterable[tuple[str, Entry]]) -> None:
    """Let pages, given by key, be found by the id and the document of these entries too."""
    names = {(key, searched_as(name)) for key, entry in sent for name in (entry.names["id"], entry.document) if name}
    for chunk in chunks(sorted(names)):  # one order, so that two transactions cannot deadlock
        values = [
            {"page_key": key, "digest": hashlib.sha256(name.encode()).hexdigest()[:12], "searched_as": name}
            for key, name in chunk
        ]
        upsert(connection, page_names, values)


def rebuild(connection: Connection) -> None:
    """Store every page's names again by this release's rules, after a migration."""
    connection.execute(delete(page_names))
    for keys in chunks(connection.scalars(select(pages.c.key)).all()):
        sent = select(members.c.page_key, members.c.entry).where(members.c.page_key.in_(keys))
        own = select(pages.c.key, pages.c.entry).where(pages.c.key.in_(keys))
        found = connection.execute(sent.union(own)).all()
        add_names(connection, ((key, Entry.model_validate_json(entry)) for key, entry in found))


def matches(connection: Connection, typed: str) -> ColumnElement[bool]:
    """Build the condition on pages for a search. A page is also found by its exact source or key.

    Few matches are listed outright. Where there are many, a walk through the pages in order soon meets enough of them.
    """
    exactly = select(members.c.page_key).where(or_(members.c.source == typed, members.c.page_key == typed))
    is_exact = pages.c.key.in_(exactly)
    if not (part := searched_as(typed)):
        return is_exact
    position = func.instr if connection.dialect.name == "sqlite" else func.strpos  # quicker than LIKE
    named = select(page_names.c.page_key).where(position(page_names.c.searched_as, part) > 0)
    if len(found := connection.scalars(named.limit(_FEW + 1)).all()) <= _FEW:
        return is_exact | pages.c.key.in_(found)
    return named.where(page_names.c.page_key == pages.c.key).exists() | is_exact
