"""Finds pages by a part of any id that they were sent under, or of their document."""

import json
import re
import unicodedata

from sqlalchemy import ColumnElement, and_, or_, select

from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.schema import members, pages

_SEPARATORS = " _.,:;/#-"
_PART = re.compile(f"[0-9]+|[^0-9{_SEPARATORS}]+")
_MOST_PARTS = 40
_IN_DOCUMENT = r'"document":"(?:[^"\\]|\\.)*'


def matches(typed: str) -> ColumnElement[bool]:
    """Build the condition on pages for a search.

    Case, leading zeros and separators do not count, so `Add 4002` finds `MS_Add_04002`. A number must be given whole.
    A page is also found by its exact source or key.
    """
    sent = [members.c.source == typed, members.c.page_key == typed]
    if 0 < len(parts := _PART.findall(unicodedata.normalize("NFC", typed))) <= _MOST_PARTS:
        as_stored = [json.dumps(part, ensure_ascii=False)[1:-1] for part in parts]
        sent += [_holds(members.c.name, parts), _holds(members.c.entry, as_stored, _IN_DOCUMENT)]
    in_id = pages.c.sorts_as.contains(sorts_as(typed), autoescape=True)
    return in_id | pages.c.key.in_(select(members.c.page_key).where(or_(*sent)))


def _holds(column: ColumnElement[str], parts: list[str], after: str = "") -> ColumnElement[bool]:
    """Match a pattern that SQLite and PostgreSQL read alike. Plain comparisons first spare most rows that cost."""
    plain = sorted({part.lstrip("0") for part in parts if part.isascii()}, key=len, reverse=True)[:2]
    pattern = f"[{_SEPARATORS}]*".join(
        f"(?<![0-9])0*{part.lstrip('0') or 0}(?![0-9])" if re.match("[0-9]", part) else re.escape(part)
        for part in parts
    )
    has_field = [column.contains('"document":')] if after else []
    has_parts = (column.icontains(part, autoescape=True) for part in plain)
    return and_(*has_field, *has_parts, column.regexp_match(f"(?i){after}{pattern}"))
