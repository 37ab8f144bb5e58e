"""Checking that catalogue and store agree, tidying up, and taking orphaned scans back in."""

import os
from collections.abc import Iterator
from contextlib import suppress

from whosehand.blobs.protocol import DERIVED, PARTIAL, SCANS, checksum_in, is_partial, page_key_in, scan_key
from whosehand.catalogue import discards, pages, scans, signatures
from whosehand.curation import storing
from whosehand.curation.discarding import discard_files, empty_log
from whosehand.errors import ReadOnly
from whosehand.records.entries import Entry
from whosehand.records.inventory import Problem
from whosehand.stores import CATALOGUE_FILE, Stores

_SEND_AGAIN = "Send the scan again, from your own files or from a back-up. That mends it."
_ORPHANED = (
    "The catalogue does not know this scan. If the catalogue was lost, restore it. "
    "Otherwise `whosehand recover` takes the scan back in."
)
_TIDY = "`whosehand check --tidy` erases it."


def check(stores: Stores, *, deep: bool, tidy: bool) -> Iterator[Problem]:
    """Compare catalogue and store. In a shared store, files that whosehand would not have named so are passed over.

    Args:
        deep: Also read every scan and signature.
        tidy: Erase what this archive made and never acknowledged, or was told to erase, and list it.
    """
    if (deep or tidy) and not stores.catalogue.is_sound():  # and nothing may be erased on its word
        yield Problem(problem="damaged catalogue", subject=CATALOGUE_FILE, advice="Restore it from a back-up.")
        return
    if tidy:
        stores.catalogue.insist_on_writing()
        stores.erase_from_shards()
    yield from _unfinished_removals(stores, tidy)
    yield from _scans(stores, deep)
    yield from _leftovers(stores, tidy)
    if deep:
        yield from _damaged_signatures(stores, tidy)
    if tidy:
        with stores.catalogue.reading() as connection:
            unused = scans.unused(connection)
        for checksum in unused:
            advice = "No job has taken it up. It is kept until you `whosehand remove` this checksum."
            yield Problem(problem="unused upload", subject=checksum, advice=advice, is_fault=False)


def recover(stores: Stores) -> list[Entry]:
    """Catalogue the whole scans that the store holds and no page or job names, and return an entry for each."""
    for checksum in _orphans(stores, _stored(stores)):
        stamp = stores.blobs.stamp(scan_key(checksum))
        if storing.is_whole(stores.blobs, checksum):
            with stores.blobs.open(scan_key(checksum)) as file:
                storing.catalogue(stores, checksum, file.seek(0, os.SEEK_END), stamp)
    with stores.catalogue.reading() as connection:
        return [Entry(source=f"recovered/{checksum}", checksum=checksum) for checksum in scans.unused(connection)]


def _unfinished_removals(stores: Stores, tidy: bool) -> Iterator[Problem]:
    with stores.catalogue.reading() as connection:
        listed = discards.listed(connection)
    if tidy:
        yield from map(_erased, discard_files(stores, listed))
    else:
        for name in listed:
            if not discards.is_log(name):
                yield Problem(problem="stray file", subject=name, advice=f"A removal or a copy was cut short. {_TIDY}")
    if not stores.catalogue.read_only and not empty_log(stores.catalogue):
        advice = "It still holds rows that were erased. Check again once the back-up or other reader has ended."
        yield Problem(problem="unfinished removal", subject=f"{CATALOGUE_FILE}-wal", advice=advice)


def _scans(stores: Stores, deep: bool) -> Iterator[Problem]:
    with stores.catalogue.reading() as connection:
        catalogued = scans.checksums(connection)  # before the listing: a scan is stored first, then catalogued
    stored = _stored(stores)
    for checksum in sorted(catalogued):
        if checksum not in stored:
            yield Problem(problem="missing scan", subject=checksum, advice=_SEND_AGAIN)
        elif deep and not storing.is_whole(stores.blobs, checksum):
            with suppress(ReadOnly), stores.catalogue.writing() as connection:
                scans.set_stamps(connection, {checksum: None})  # a disk that rots changes no stamp
            yield Problem(problem="damaged scan", subject=checksum, advice=_SEND_AGAIN)
    for checksum in _orphans(stores, stored):
        if deep and not storing.is_whole(stores.blobs, checksum):
            yield Problem(problem="damaged scan", subject=checksum, advice=_SEND_AGAIN)
        else:
            yield Problem(problem="orphaned scan", subject=checksum, advice=_ORPHANED)


def _leftovers(stores: Stores, tidy: bool) -> Iterator[Problem]:
    """Find pictures of pages that are gone, and half-written files. Only in a store of its own are they surely ours."""
    if stores.blobs.is_shared:
        return
    for key in sorted(key for key in stores.blobs.keys(SCANS) if not checksum_in(key)):
        advice = "It is not where whosehand would keep a scan, so it is left alone."
        yield Problem(problem="unknown file", subject=key, advice=advice, is_fault=False)
    made_from = {key: page for key in stores.blobs.keys(DERIVED) if (page := page_key_in(key))}
    with stores.catalogue.reading() as connection:
        known = set(pages.keys(connection))
    strays = [key for key, page in made_from.items() if page not in known]
    if tidy:  # these are no problem in themselves: they may be on their way in
        strays += filter(is_partial, stores.blobs.keys(PARTIAL))
    for key in sorted(strays):
        if tidy:
            stores.blobs.delete(key)
            yield _erased(key)
        else:
            yield Problem(problem="stray file", subject=key, advice=f"It was made from a page that is gone. {_TIDY}")


def _damaged_signatures(stores: Stores, tidy: bool) -> Iterator[Problem]:
    with stores.catalogue.reading() as connection:
        damaged = signatures.damaged(connection)
    if tidy:
        with stores.catalogue.writing() as connection:
            signatures.drop(connection, damaged)
    for key, _ in damaged:
        advice = f"It is made again from its scan when it is next needed. {'It was erased.' if tidy else _TIDY}"
        yield Problem(problem="damaged signature", subject=key, advice=advice, is_fault=not tidy)


def _stored(stores: Stores) -> set[str]:
    return {checksum for key in stores.blobs.keys(SCANS) if (checksum := checksum_in(key))}


def _orphans(stores: Stores, stored: set[str]) -> list[str]:
    with stores.catalogue.reading() as connection:
        discarded = set(discards.listed(connection))
        return sorted(checksum for checksum in scans.missing(connection, stored) if scan_key(checksum) not in discarded)


def _erased(key: str) -> Problem:
    return Problem(problem="erased file", subject=key, advice="This archive had left it behind.", is_fault=False)
