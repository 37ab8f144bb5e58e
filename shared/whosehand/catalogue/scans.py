"""The scans that the store holds."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import layouts, members, pages, scans

_UNUSED = (
    ~exists().where(members.c.checksum == scans.c.checksum),
    ~exists().where(pages.c.checksum == scans.c.checksum),
    ~exists().where(layouts.c.checksum == scans.c.checksum),
)
_SET_PAGE_COUNT = update(scans).where(scans.c.checksum == bindparam("scan"))


def add(connection: Connection, checksum: str, size: int, stamp: str | None = None) -> None:
    upsert(connection, scans, [{"checksum": checksum, "size": size, "stamp": stamp}], "stamp")


def stamps(connection: Connection, checksums: Iterable[str]) -> dict[str, str | None]:
    """Return, for each of these scans that is catalogued, its file's stamp when that was last known to be whole."""
    found = select(scans.c.checksum, scans.c.stamp)
    return {
        checksum: stamp
        for chunk in chunks(checksums)
        for checksum, stamp in connection.execute(found.where(scans.c.checksum.in_(chunk)))
    }


def set_stamps(connection: Connection, new: Mapping[str, str | None]) -> None:
    statement = update(scans).where(scans.c.checksum == bindparam("c")).values(stamp=bindparam("s"))
    for chunk in chunks(sorted(new.items())):
        connection.execute(statement, [{"c": checksum, "s": stamp} for checksum, stamp in chunk])


def missing(connection: Connection, checksums: Iterable[str]) -> set[str]:
    """Return those of the checksums that are not catalogued."""
    wanted = set(checksums)
    for chunk in chunks(list(wanted)):
        wanted.difference_update(connection.scalars(select(scans.c.checksum).where(scans.c.checksum.in_(chunk))))
    return wanted


def page_count(connection: Connection, checksum: str) -> int | None:
    """Return how many pages a scan has, if it was ever opened."""
    return connection.scalar(select(scans.c.page_count).where(scans.c.checksum == checksum))


def set_page_count(connection: Connection, checksum: str, count: int) -> None:
    connection.execute(_SET_PAGE_COUNT, {"scan": checksum, "page_count": count})


def checksums(connection: Connection) -> set[str]:
    return set(connection.scalars(select(scans.c.checksum)))


def unused(connection: Connection) -> list[str]:
    """Return the scans that no job and no page names."""
    return sorted(connection.scalars(select(scans.c.checksum).where(*_UNUSED)))


def drop_unused(connection: Connection, checksums: Iterable[str]) -> set[str]:
    """Forget those of the scans that no job and no page names, and return them."""
    dropping = delete(scans).where(*_UNUSED).returning(scans.c.checksum)
    return {
        gone for chunk in chunks(checksums) for gone in connection.scalars(dropping.where(scans.c.checksum.in_(chunk)))
    }
