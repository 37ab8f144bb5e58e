"""Back-up and restore. A back-up is an ordinary archive folder, so it can be opened, checked and served as it is."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from sqlalchemy import Connection

from whosehand.blobs.protocol import SCANS, checksum_in, derived_prefix, scan_key
from whosehand.blobs.verified import Verified
from whosehand.catalogue import discards, pages, scans, slots, snapshot
from whosehand.catalogue.database import chunks
from whosehand.curation.discarding import discard_files, empty_log
from whosehand.curation.storing import whole_files
from whosehand.errors import NotFound, PageFailed, UnusableInput
from whosehand.stores import Stores

_THREADS = 4


class Copied(NamedTuple):
    """How many scans the copy has, and the checksums of those that were missing or damaged in the original."""

    scans: int
    lost: list[str]


def back_up(archive: Stores, copy: Stores) -> Copied:
    """Make or update a copy, while the archive is in use.

    Pages erased since the last time leave the copy too, and scans that have gone bad in the copy are copied again.
    """

    def insist(old: Connection) -> None:
        with archive.catalogue.reading() as new:
            if not snapshot.is_earlier_copy(old, new):
                raise UnusableInput(
                    "That folder holds decisions or jobs that the service does not have. Back up to another."
                )

    copied = _copy(archive, copy, insist)
    empty_log(archive.catalogue)  # a removal cannot do so while a back-up is reading
    return copied


def restore(copy: Stores, archive: Stores) -> Copied:
    """Fill an empty archive. Jobs that were running go on from where the copy has them."""

    def insist(connection: Connection) -> None:
        if not snapshot.is_empty(connection):
            raise UnusableInput("The service already holds scans or jobs. Restore into a new one.")

    return _copy(copy, archive, insist, is_restoring=True)


def _copy(
    source: Stores, target: Stores, insist: Callable[[Connection], None], *, is_restoring: bool = False
) -> Copied:
    """Copy one archive to another.

    Scans go first and the catalogue in one transaction, so a copy that is cut short is as good as it was.

    `insist` raises if the target's catalogue holds something that must not be replaced.
    """
    with source.catalogue.reading() as connection:
        earlier = scans.checksums(connection)
    present = {checksum for key in target.blobs.keys(SCANS) if (checksum := checksum_in(key))}
    with target.catalogue.writing() as connection:
        insist(connection)
        known = dict.fromkeys(earlier & present) | scans.stamps(connection, earlier & present)
        discards.add(connection, map(scan_key, earlier - present))  # unless the catalogue comes to name them
    stamps = whole_files(target.blobs, known)
    stamps |= _copy_scans(source, target, earlier - stamps.keys())
    with target.catalogue.writing() as writing:
        insist(writing)
        old_scans, old_pages = scans.checksums(writing), set(pages.keys(writing))
        with source.catalogue.snapshot() as reading:
            snapshot.replace(writing, reading, stamps)
        if is_restoring:  # the workers' shards may hold pages that came after the copy was made
            slots.note_erasure(writing)
        catalogued = scans.checksums(writing)
        arrived_meanwhile = _copy_scans(source, target, catalogued - earlier)
        scans.set_stamps(writing, arrived_meanwhile)
        discards.take(writing, map(scan_key, catalogued))
        discards.add(writing, map(scan_key, old_scans - catalogued))
        discards.add(writing, map(derived_prefix, old_pages.difference(pages.keys(writing))))
        discards.add_log(writing)
        discarded = discards.listed(writing)
    discard_files(target, discarded)
    target.erase_from_shards()
    empty_log(target.catalogue)
    lost = catalogued - stamps.keys() - arrived_meanwhile.keys()
    return Copied(len(catalogued - lost), sorted(lost))


def _copy_scans(source: Stores, target: Stores, checksums: Collection[str]) -> dict[str, str]:
    """Copy scans, and give the new stamp of each that was whole in the source."""

    def copy(checksum: str) -> str | None:
        try:
            with source.blobs.open(scan_key(checksum)) as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(0)
                return target.blobs.put(scan_key(checksum), Verified(file, checksum, size), size)
        except (NotFound, PageFailed):
            return None

    with ThreadPoolExecutor(_THREADS) as pool:
        copied = (
            pair for chunk in chunks(checksums, 8 * _THREADS) for pair in zip(chunk, pool.map(copy, chunk), strict=True)
        )
        return {checksum: stamp for checksum, stamp in copied if stamp is not None}
