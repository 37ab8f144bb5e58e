"""Erasing from the store, and from the catalogue's log, what the catalogue has listed as discarded."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from whosehand.blobs.protocol import checksum_in
from whosehand.catalogue import discards, scans
from whosehand.catalogue.database import Catalogue, chunks
from whosehand.errors import Unreachable
from whosehand.stores import Stores

_FILES_AT_A_TIME = 20  # other writers wait meanwhile
_PATIENCE_SECONDS = 2.0
_PAUSE_SECONDS = 0.4


def discard_files(stores: Stores, names: Iterable[str]) -> list[str]:
    """Erase the files under those keys and prefixes that are still listed, and return their keys.

    Each goes within the transaction that strikes it off, so a scan that has been sent again meanwhile is spared.
    """
    erased: list[str] = []
    for chunk in chunks((name for name in names if not discards.is_log(name)), _FILES_AT_A_TIME):
        with stores.catalogue.writing() as connection:
            for name in discards.take(connection, chunk):
                if checksum := checksum_in(name):
                    keys = [name] if scans.missing(connection, [checksum]) else []
                else:
                    keys = list(stores.blobs.keys(name))
                for key in keys:
                    stores.blobs.delete(key)
                erased += keys
            discards.count_erasure(connection)
    return erased


def empty_log(catalogue: Catalogue) -> bool:
    """Rid the catalogue's log of erased rows, if it has any.

    Returns false if a long reader, such as a back-up, stands in the way. A thread then goes on trying.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not _try_to_empty_log(catalogue):
        if time.monotonic() > deadline:
            threading.Thread(target=_keep_trying, args=(catalogue,), daemon=True).start()
            return False
        time.sleep(_PAUSE_SECONDS)
    return True


def _keep_trying(catalogue: Catalogue) -> None:
    while not catalogue.closed.wait(_PAUSE_SECONDS):
        with suppress(Unreachable):
            if _try_to_empty_log(catalogue):
                return


def _try_to_empty_log(catalogue: Catalogue) -> bool:
    with catalogue.reading() as connection:
        notes = discards.of_log(connection)
    if not notes:
        return True
    if not catalogue.forget_deleted():
        return False
    with catalogue.writing() as connection:
        discards.take(connection, notes)
    return True
