"""Who may do what: the archive behind a request, and the token or session that opens it."""

from flask import current_app, request

from whosehand.archive.local import DirectArchive
from whosehand.archive.reader import ArchiveReader
from whosehand.catalogue import sessions, tokens
from whosehand.catalogue.sessions import Session
from whosehand.errors import NotAllowed, ReadOnly
from whosehand.records.inventory import Token

SESSION_SECONDS = sessions.SECONDS


def archive() -> DirectArchive:
    """Give the archive that this application serves."""
    return current_app.extensions["archive"]


def reader() -> ArchiveReader:
    """Give that archive's read-only queries."""
    return archive().reader


def admit(secret: str | None, *, write: bool) -> Token:
    """Find the token with this secret, if it allows the request."""
    with archive().stores.catalogue.reading() as connection:
        token = tokens.find(connection, secret or "")
    if token is None:
        raise NotAllowed("The token is missing, wrong or revoked. `whosehand tokens create NAME` makes a new one.")
    if write and not token.writable:
        raise ReadOnly("This token is read-only.")
    return token


def require_token(*, write: bool = False) -> Token:
    """Admit the request by its `Authorization: Bearer` header."""
    given = request.authorization
    return admit(given.token if given and given.type == "bearer" else None, write=write)


def find_session(secret: str) -> Session | None:
    """Find the session with this secret, unless it has expired or its token was revoked."""
    with archive().stores.catalogue.reading() as connection:
        return sessions.find(connection, secret)


def begin_session(token: Token, person: str, in_place_of: str) -> str:
    """Sign a person in, ending the session whose secret is `in_place_of`, and return the new secret."""
    with archive().stores.catalogue.writing() as connection:
        sessions.end(connection, in_place_of)
        return sessions.begin(connection, token.id, person)


def end_session(secret: str) -> None:
    with archive().stores.catalogue.writing() as connection:
        sessions.end(connection, secret)
