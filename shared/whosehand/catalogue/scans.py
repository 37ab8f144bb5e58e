"""The scans that the store holds."""

from collections.abc import Iterable

from sqlalchemy import Connection, select, update

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import scans


def add(connection: Connection, checksum: str, size: int) -> None:
    upsert(connection, scans, [{"checksum": checksum, "size": size}])


def missing(connection: Connection, checksums: Iterable[str]) -> set[str]:
    """Those of the checksums that are not catalogued."""
    wanted = set(checksums)
    for chunk in chunks(list(wanted)):
        wanted.difference_update(connection.scalars(select(scans.c.checksum).where(scans.c.checksum.in_(chunk))))
    return wanted


def page_count(connection: Connection, checksum: str) -> int | None:
    """How many pages a scan has, if it was ever opened."""
    return connection.scalar(select(scans.c.page_count).where(scans.c.checksum == checksum))


def set_page_count(connection: Connection, checksum: str, count: int) -> None:
    connection.execute(update(scans).where(scans.c.checksum == checksum).values(page_count=count))


def checksums(connection: Connection) -> set[str]:
    return set(connection.scalars(select(scans.c.checksum)))
