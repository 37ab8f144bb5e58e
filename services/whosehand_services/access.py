"""Who may do what: the archive behind a request, and the token that opens it."""

from flask import current_app, request

from whosehand.archive.local import Archive
from whosehand.catalogue import tokens
from whosehand.errors import NotAllowed, ReadOnly
from whosehand.records.inventory import Token


def archive() -> Archive:
    return current_app.extensions["archive"]


def admit(secret: str | None, *, write: bool) -> Token:
    """The token with this secret, if it allows the request."""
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
