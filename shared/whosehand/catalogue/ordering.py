"""The form of a page's id by which a database can order it."""

import re
import unicodedata

_DIGITS = 10
_LONGEST = 500  # characters: PostgreSQL limits the size of an index entry


def sorts_as(name: str) -> str:
    """Return an id without case, and with its numbers at one width.

    So `f2` comes before `f10`, and `F002` with it.
    """
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub("[0-9]+", lambda number: number[0].lstrip("0").zfill(_DIGITS), plain)[:_LONGEST]
