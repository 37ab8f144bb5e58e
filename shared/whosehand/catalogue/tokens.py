"""Access tokens. A secret is 256 random bits, so one round of SHA-256 is enough to keep it."""

import hashlib
import secrets
import time

from sqlalchemy import ColumnElement, Connection, bindparam, insert, select, update

from whosehand.catalogue.schema import tokens
from whosehand.errors import NotFound
from whosehand.records.inventory import Token

_LISTED = select(*tokens.c[tuple(Token.model_fields)]).order_by(tokens.c.created)
_VALID = _LISTED.where(tokens.c.digest == bindparam("digest"), tokens.c.revoked.is_(None))


def create(connection: Connection, name: str, writable: bool) -> tuple[Token, str]:
    """Create a token, and return it with its secret, which cannot be had again."""
    token_id, secret = secrets.token_hex(4), f"wh_{secrets.token_urlsafe(32)}"
    values = {"id": token_id, "name": name, "digest": _digest(secret), "writable": writable, "created": time.time()}
    connection.execute(insert(tokens), values)
    return listed(connection, tokens.c.id == token_id)[0], secret


def find(connection: Connection, secret: str) -> Token | None:
    """Return the token with this secret, unless it was revoked."""
    row = connection.execute(_VALID, {"digest": _digest(secret)}).mappings().first()
    return None if row is None else Token.model_validate(dict(row))


def revoke(connection: Connection, name: str) -> list[Token]:
    """Revoke the token with this id, or all with this name."""
    named = (tokens.c.id == name) | (tokens.c.name == name)
    connection.execute(update(tokens).where(named, tokens.c.revoked.is_(None)).values(revoked=time.time()))
    if not (revoked := listed(connection, named)):
        raise NotFound(f"There is no token called {name}. `whosehand tokens` lists them.")
    return revoked


def listed(connection: Connection, *conditions: ColumnElement[bool]) -> list[Token]:
    return [Token.model_validate(dict(row)) for row in connection.execute(_LISTED.where(*conditions)).mappings()]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
