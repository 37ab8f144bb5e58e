"""What each method made of each page, keyed by the method's version so that it is made once."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, select

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import signatures


class SignatureStatus(NamedTuple):
    """Whether a page has a signature and, if not, why."""

    verdict: Literal["read", "too_little_writing", "failed"]
    reason: str = ""


def put(connection: Connection, key: str, version: str, status: SignatureStatus, arrays: bytes | None) -> None:
    """Store a status. A failure never replaces what another worker managed."""
    values = {"page_key": key, "version": version, "arrays": arrays, **status._asdict()}
    upsert(connection, signatures, [values], *(() if status.verdict == "failed" else ("verdict", "reason", "arrays")))


def statuses(connection: Connection, version: str, keys: Iterable[str]) -> dict[str, SignatureStatus]:
    """The statuses of those pages that have one."""
    found = select(signatures.c.page_key, signatures.c.verdict, signatures.c.reason)
    return {
        key: SignatureStatus(verdict, reason)
        for chunk in chunks(keys)
        for key, verdict, reason in connection.execute(
            found.where(signatures.c.version == version, signatures.c.page_key.in_(chunk))
        )
    }


def arrays(connection: Connection, version: str, keys: Iterable[str]) -> dict[str, bytes]:
    """The packed signatures of those pages that have one."""
    found = select(signatures.c.page_key, signatures.c.arrays).where(
        signatures.c.version == version, signatures.c.verdict == "read"
    )
    return {
        key: packed
        for chunk in chunks(keys)
        for key, packed in connection.execute(found.where(signatures.c.page_key.in_(chunk)))
    }


def forget(connection: Connection, method: str, keys: Iterable[str]) -> None:
    """Drop what every version of a method made of these pages."""
    made = delete(signatures).where(signatures.c.version.startswith(method))
    for chunk in chunks(keys):
        connection.execute(made.where(signatures.c.page_key.in_(chunk)))


def forget_failures(connection: Connection) -> None:
    """Have failed pages tried again when they are next needed."""
    connection.execute(delete(signatures).where(signatures.c.verdict == "failed"))
