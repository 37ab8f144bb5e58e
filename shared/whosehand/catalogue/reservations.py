"""The pages of the queue that people have open, so that two colleagues are given different ones.

A reservation forbids nothing: a decision is guarded by the revision that its maker saw.
"""

import time

from sqlalchemy import Connection, Select, delete, select

from whosehand.catalogue.database import upsert
from whosehand.catalogue.schema import reservations

SECONDS = 600.0


def of_others(holder: str) -> Select[str]:
    """Build a query for the keys of the pages that others have open."""
    return select(reservations.c.page_key).where(reservations.c.holder != holder, reservations.c.until > time.time())


def move(connection: Connection, holder: str, person: str, key: str | None) -> str | None:
    """Give up whatever page a holder had, and take this one. Returns the person who has it instead, if someone does."""
    now = time.time()
    connection.execute(delete(reservations).where((reservations.c.holder == holder) | (reservations.c.until <= now)))
    if key is None:
        return None
    upsert(connection, reservations, [{"page_key": key, "holder": holder, "person": person, "until": now + SECONDS}])
    others = select(reservations.c.person).where(reservations.c.page_key == key, reservations.c.holder != holder)
    return connection.scalar(others)
