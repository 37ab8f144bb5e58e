"""Back-up and restore. A back-up is an ordinary archive folder, so it can be opened, checked and served as it is."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from sqlalchemy import Connection

from whosehand.blobs.protocol import SCANS, scan_key
from whosehand.blobs.verified import Verified
from whosehand.catalogue import scans, snapshot
from whosehand.catalogue.database import chunks
from whosehand.curation import maintenance
from whosehand.errors import NotFound, PageFailed, UnusableInput
from whosehand.stores import Stores

_THREADS = 4


class Copied(NamedTuple):
    """How many scans the copy has, and the checksums of those that were missing or damaged in the original."""

    scans: int
    lost: list[str]


def back_up(archive: Stores, copy: Stores) -> Copied:
    """Make or update a copy, while the archive is in use. Pages erased since the last time leave the copy too."""

    def insist(old: Connection) -> None:
        with archive.catalogue.reading() as new:
            if not snapshot.is_earlier_copy(old, new):
                raise UnusableInput("That folder holds jobs that the service does not have. Back up to another.")

    copied = _copy(archive, copy, insist)
    copy.catalogue.forget_deleted()
    list(maintenance.check(copy, deep=False, tidy=True))
    return copied


def restore(copy: Stores, archive: Stores) -> Copied:
    """Fill an empty archive. Jobs that were running go on from where the copy has them."""

    def insist(connection: Connection) -> None:
        if not snapshot.is_empty(connection):
            raise UnusableInput("The service already holds scans or jobs. Restore into a new one.")

    return _copy(copy, archive, insist)


def _copy(source: Stores, target: Stores, insist: Callable[[Connection], None]) -> Copied:
    """Scans go first and the catalogue in one transaction, so a copy that is cut short is as good as it was.

    `insist` raises if the target's catalogue holds something that must not be replaced.
    """
    with target.catalogue.reading() as connection:
        insist(connection)
    with source.catalogue.reading() as connection:
        earlier = scans.checksums(connection)
    present = {key.rpartition("/")[2] for key in target.blobs.keys(SCANS)}
    lost = _copy_scans(source, target, earlier - present)
    with target.catalogue.writing() as writing:
        insist(writing)
        with source.catalogue.snapshot() as reading:
            snapshot.replace(writing, reading)
        catalogued = scans.checksums(writing)
        lost |= _copy_scans(source, target, catalogued - earlier)  # those that arrived meanwhile
    return Copied(len(catalogued - lost), sorted(catalogued & lost))


def _copy_scans(source: Stores, target: Stores, checksums: Collection[str]) -> set[str]:
    def unless_copied(checksum: str) -> str | None:
        try:
            with source.blobs.open(scan_key(checksum)) as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(0)
                target.blobs.put(scan_key(checksum), Verified(file, checksum, size), size)
        except (NotFound, PageFailed):
            return checksum
        return None

    with ThreadPoolExecutor(_THREADS) as pool:
        return {lost for chunk in chunks(checksums, 8 * _THREADS) for lost in pool.map(unless_copied, chunk) if lost}
