"""Work that spans catalogue and store: erasing pages, and checking that the two agree."""

import hashlib
from collections.abc import Collection, Iterator

from whosehand.blobs.protocol import DERIVED, PARTIAL, SCANS, derived_prefix, scan_key
from whosehand.catalogue import erasure, pages, scans
from whosehand.catalogue.database import lock
from whosehand.curation.grouping import refresh
from whosehand.records.inventory import Problem, Removed
from whosehand.stores import CATALOGUE_FILE, Stores

_SEND_AGAIN = "Restore it from a back-up, or `whosehand remove` this checksum and send the scan again."


def remove(stores: Stores, names: Collection[str]) -> list[Removed]:
    """Erase pages. The catalogue goes first: should the store then fail, `check --tidy` finishes the work."""
    with stores.catalogue.writing() as connection:
        lock(connection, "labels")
        erased = erasure.erase(connection, names)
        refresh(connection)
    stores.catalogue.forget_deleted()
    for key in erased.keys:
        for derived in list(stores.blobs.keys(derived_prefix(key))):
            stores.blobs.delete(derived)
    for checksum in erased.checksums:
        stores.blobs.delete(scan_key(checksum))
    gone = {None, *erased.checksums}
    kept = "Its scan stays until the other pages or regions in it are removed too."
    rows = (Removed(**entry.names, reason="" if entry.checksum in gone else kept) for entry in erased.entries)
    return sorted(set(rows), key=lambda row: (row.source, row.page, row.id))


def check(stores: Stores, *, deep: bool, tidy: bool) -> Iterator[Problem]:
    """Compare catalogue and store. `deep` reads every scan; `tidy` erases files that no job or page uses."""
    if (deep or tidy) and not stores.catalogue.is_sound():  # and nothing may be erased on its word
        yield Problem(problem="damaged catalogue", subject=CATALOGUE_FILE, advice="Restore it from a back-up.")
        return
    if tidy:
        with stores.catalogue.writing() as connection:
            erasure.drop_unused_scans(connection, scans.checksums(connection))
    with stores.catalogue.reading() as connection:
        catalogued = scans.checksums(connection)  # before the listing: a scan is stored first, then catalogued
    stored = {key.rpartition("/")[2]: key for key in stores.blobs.keys(SCANS)}
    derived = list(stores.blobs.keys(DERIVED))
    for checksum in sorted(catalogued):
        if checksum not in stored:
            yield Problem(problem="missing scan", subject=checksum, advice=_SEND_AGAIN)
        elif deep and _checksum(stores, stored[checksum]) != checksum:
            yield Problem(problem="damaged scan", subject=checksum, advice=_SEND_AGAIN)
    with stores.catalogue.reading() as connection:
        strays = [stored[checksum] for checksum in scans.missing(connection, stored)]
        known_pages = set(pages.keys(connection))
    strays += [key for key in derived if key.split("/")[2] not in known_pages]
    strays += stores.blobs.keys(PARTIAL) if tidy else ()  # no problem in themselves: they may be on their way in
    for key in sorted(strays):
        if tidy:
            stores.blobs.delete(key)
        else:
            advice = "An upload or a removal was cut short. While nothing is being sent, run `whosehand check --tidy`."
            yield Problem(problem="stray file", subject=key, advice=advice)


def _checksum(stores: Stores, key: str) -> str:
    with stores.blobs.open(key) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
