"""What each method made of each page, keyed by the method's version so that it is made once."""

import zlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from whosehand.catalogue import slots
from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.page_choices import Choice
from whosehand.catalogue.schema import IS_UNREAD, pages, signatures

_FORGET_FAILURES = delete(signatures).where(signatures.c.verdict == "failed")
_FORGET_FAILURES_OF_SCAN = _FORGET_FAILURES.where(
    signatures.c.page_key.in_(select(pages.c.key).where(pages.c.checksum == bindparam("scan")))
)


class SignatureStatus(NamedTuple):
    """Whether a page has a signature and, if not, why."""

    verdict: Literal["read", "too_little_writing", "failed"]
    reason: str = ""


def put(connection: Connection, key: str, version: str, status: SignatureStatus, arrays: bytes | None) -> None:
    """Store a status. A failure never replaces what another worker managed."""
    values = {"page_key": key, "version": version, "arrays": arrays, **status._asdict()}
    if status.verdict == "too_little_writing" and slots.of_pages(connection, version, [key]):
        drop(connection, [(key, version)])
    upsert(connection, signatures, [values], *(() if status.verdict == "failed" else ("verdict", "reason", "arrays")))
    if status.verdict == "read":
        slots.give(connection, key, version)


def statuses(connection: Connection, version: str, keys: Iterable[str]) -> dict[str, SignatureStatus]:
    """Return the statuses of those pages that have one. A slot answers for a signature, which is slower to reach."""
    wanted, found = list(keys), select(*signatures.c["page_key", "verdict", "reason"])
    read = dict.fromkeys(slots.of_pages(connection, version, wanted), SignatureStatus("read"))
    return read | {
        key: SignatureStatus(verdict, reason)
        for chunk in chunks(key for key in wanted if key not in read)
        for key, verdict, reason in connection.execute(
            found.where(signatures.c.version == version, signatures.c.page_key.in_(chunk))
        )
    }


def count_tried(connection: Connection, version: str) -> int:
    """Count the pages that have a status."""
    unread = select(func.count()).where(signatures.c.version == version, IS_UNREAD)
    return slots.of_version(connection, version).signed + (connection.scalar(unread) or 0)


def why_unusable(connection: Connection, key: str) -> str | None:
    """Return the reason why a page has no signature, if methods have tried it and none has made one."""
    tried = connection.execute(select(*signatures.c["verdict", "reason"]).where(signatures.c.page_key == key)).all()
    return None if not tried or any(verdict == "read" for verdict, _ in tried) else tried[0].reason


def arrays(connection: Connection, version: str, keys: Iterable[str]) -> dict[str, bytes]:
    """Return the packed signatures of those pages that have one."""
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
    made = delete(signatures).where(signatures.c.version.startswith(method)).returning(signatures.c.version)
    gone = {each for chunk in chunks(keys) for each in connection.scalars(made.where(signatures.c.page_key.in_(chunk)))}
    slots.note_erasure(connection, gone)


def damaged(connection: Connection, version: str | None = None) -> list[tuple[str, str]]:
    """Return the page and version of each signature, of one version or of any, that fails its own checksum."""
    found = select(*signatures.c["page_key", "version", "arrays"]).where(signatures.c.verdict == "read")
    if version is not None:
        found = found.where(signatures.c.version == version)
    rows = connection.execute(found.execution_options(yield_per=200))
    return [(key, made_by) for key, made_by, packed in rows if not _inflates(packed)]


def _inflates(packed: bytes) -> bool:
    try:
        return bool(zlib.decompress(packed))
    except (zlib.error, TypeError):
        return False


def drop(connection: Connection, which: Iterable[tuple[str, str]]) -> None:
    """Have signatures, given by page and version, made again when they are next needed."""
    versions = set()
    for key, version in which:
        connection.execute(delete(signatures).where(signatures.c.page_key == key, signatures.c.version == version))
        versions.add(version)
    slots.note_erasure(connection, versions)


def forget_failures(connection: Connection, checksum: str) -> None:
    """Have the failed pages of one scan tried again when they are next needed."""
    connection.execute(_FORGET_FAILURES_OF_SCAN, {"scan": checksum})


def forget_failures_among(connection: Connection, choice: Choice) -> None:
    """Have the failed pages among some tried again when they are next needed."""
    is_chosen = select(pages.c.key).where(pages.c.key == signatures.c.page_key, choice).exists()
    connection.execute(_FORGET_FAILURES.where(IS_UNREAD, is_chosen))  # by its index, or every signature would be read


def count_by_version(connection: Connection) -> dict[str, int]:
    """Count the pages that each version has been tried on."""
    counted = select(signatures.c.version, func.count()).group_by(signatures.c.version)
    return dict(sorted((version, count) for version, count in connection.execute(counted)))


def drop_some(connection: Connection, version: str, most: int) -> int:
    """Drop up to `most` signatures of one version, and return how many that was."""
    of_version = signatures.c.version == version
    keys = connection.scalars(select(signatures.c.page_key).where(of_version).limit(most)).all()
    dropped = connection.execute(delete(signatures).where(of_version, signatures.c.page_key.in_(keys))).rowcount
    slots.note_erasure(connection, [version])
    return dropped
