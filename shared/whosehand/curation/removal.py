"""Erasing pages from catalogue and store."""

from collections.abc import Collection

from whosehand.blobs.protocol import derived_prefix, scan_key
from whosehand.catalogue import discards, erasure
from whosehand.catalogue.database import lock
from whosehand.curation.discarding import discard_files, empty_log
from whosehand.curation.grouping import refresh
from whosehand.records.inventory import Removed
from whosehand.stores import Stores

_SCAN_STAYS = "Its scan stays until the other pages or regions in it are removed too."
_LOG_STAYS = "A back-up or another reader is at work, so the catalogue's log keeps a trace of it until that has ended."


def remove(stores: Stores, names: Collection[str]) -> list[Removed]:
    """Erase pages. The catalogue goes first: should the store then fail, `check --tidy` finishes the work."""
    with stores.catalogue.writing() as connection:
        lock(connection, "labels")
        erased = erasure.erase(connection, names)
        refresh(connection)
        files = [*map(scan_key, erased.checksums), *map(derived_prefix, erased.keys)]
        discards.add(connection, files)
        discards.add_log(connection)
    try:
        discard_files(stores, files)
        stores.erase_from_shards()
    finally:
        is_log_empty = empty_log(stores.catalogue)

    def reason(checksum: str | None) -> str:
        stays = [
            _SCAN_STAYS * (checksum is not None and checksum not in erased.checksums),
            _LOG_STAYS * (not is_log_empty),
        ]
        return " ".join(filter(None, stays))

    rows = {
        Removed(**entry.names, reason=reason(entry.checksum), key=key, checksum=entry.checksum)
        for key, entry in erased.entries
    }
    return sorted(rows, key=lambda row: (row.source, row.page, row.id, row.checksum or ""))
