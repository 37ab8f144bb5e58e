"""Taking scans into the store, and telling which of them it holds whole."""

import hashlib
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from whosehand.blobs.protocol import BlobStore, Readable, scan_key
from whosehand.blobs.verified import Verified
from whosehand.catalogue import discards, scans, signatures
from whosehand.catalogue.database import chunks
from whosehand.curation.discarding import discard_files
from whosehand.errors import NotFound, ReadOnly, Unreachable
from whosehand.stores import Stores

_THREADS = 4


def store(stores: Stores, stream: Readable, checksum: str, size: int) -> None:
    """Keep a scan, in place of any copy that is damaged. It is stored and catalogued when this returns."""
    stores.catalogue.insist_on_writing()
    with stores.catalogue.reading() as connection:
        erasures, is_being_erased = discards.erasures(connection), discards.holds(connection, scan_key(checksum))
    if is_being_erased:
        discard_files(stores, [scan_key(checksum)])
    stamp = stores.blobs.put(scan_key(checksum), Verified(stream, checksum, size), size)
    may_be_erased = catalogue(stores, checksum, size, stamp) != erasures
    if may_be_erased and stores.blobs.stamp(scan_key(checksum)) is None:
        raise Unreachable("The same scan was being removed just as it was stored. Send it again.")


def catalogue(stores: Stores, checksum: str, size: int, stamp: str | None) -> int:
    """Record a scan whose file is in the store. From then on no earlier removal can erase that file.

    Returns:
        How many erasures from the store there have been by then.
    """
    with stores.catalogue.writing() as connection:
        scans.add(connection, checksum, size, stamp)
        discards.take(connection, [scan_key(checksum)])
        signatures.forget_failures(connection, checksum)
        return discards.erasures(connection)


def lacking(stores: Stores, checksums: Collection[str]) -> set[str]:
    """Return those of the scans that must be sent: they are not catalogued, or their files are missing or damaged."""
    with stores.catalogue.reading() as connection:
        known = scans.stamps(connection, checksums)
    now = whole_files(stores.blobs, known)
    if changed := {checksum: stamp for checksum, stamp in now.items() if stamp != known[checksum]}:
        with suppress(ReadOnly), stores.catalogue.writing() as connection:
            scans.set_stamps(connection, changed)
    return set(checksums) - now.keys()


def whole_files(blobs: BlobStore, known: Mapping[str, str | None]) -> dict[str, str]:
    """Find which scans are whole, and give their stamps. A file is read only if it has not kept its `known` stamp."""

    def stamp_if_whole(checksum: str) -> str | None:
        stamp = blobs.stamp(scan_key(checksum))
        return stamp if stamp is not None and (stamp == known[checksum] or is_whole(blobs, checksum)) else None

    with ThreadPoolExecutor(_THREADS) as pool:
        found = (pair for chunk in chunks(known) for pair in zip(chunk, pool.map(stamp_if_whole, chunk), strict=True))
        return {checksum: stamp for checksum, stamp in found if stamp is not None}


def is_whole(blobs: BlobStore, checksum: str) -> bool:
    """Read a scan's file, and tell whether it has its checksum."""
    try:
        with blobs.open(scan_key(checksum)) as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == checksum  # type: ignore[call-overload]
    except NotFound:
        return False
