"""People who are signed in. A session has a secret of its own, so the token never stays in a browser."""

import hashlib
import secrets
import time
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from whosehand.catalogue.schema import sessions, tokens

SECONDS = 30 * 24 * 3600


class Session(NamedTuple):
    person: str
    writable: bool


def begin(connection: Connection, token_id: str, person: str) -> str:
    """Start a session, and return its secret."""
    secret, now = secrets.token_urlsafe(32), time.time()
    connection.execute(delete(sessions).where(sessions.c.expires < now))
    values = {"digest": _digest(secret), "token_id": token_id, "person": person, "expires": now + SECONDS}
    connection.execute(insert(sessions), values)
    return secret


def find(connection: Connection, secret: str) -> Session | None:
    """Return the session with this secret, unless it has expired or its token was revoked."""
    live = sessions.c.digest == _digest(secret), sessions.c.expires > time.time(), tokens.c.revoked.is_(None)
    row = connection.execute(select(sessions.c.person, tokens.c.writable).join(tokens).where(*live)).first()
    return None if row is None else Session(*row)


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.digest == _digest(secret)))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
