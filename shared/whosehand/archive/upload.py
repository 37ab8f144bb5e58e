"""Gets the scans that were found into an archive: in parallel, and only those that it lacks."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import groupby, islice
from pathlib import Path

from whosehand.errors import PageFailed, TooLarge
from whosehand.records.entries import Entry, LayoutFile, LeftOut
from whosehand.settings import MAX_SCAN_BYTES
from whosehand.sources.scan_source import ScanSource

_THREADS = 8
_FILES_PER_QUESTION = 16  # to the archive, about which it lacks


def upload_scans(
    found: Sequence[ScanSource],
    missing: Callable[[Collection[str]], set[str]],
    put: Callable[[ScanSource, Path, str], None],
    progress: Callable[[int, int], None],
) -> list[Entry]:
    """Send the scans that an archive lacks, several at a time.

    Args:
        found: The scans.
        missing: Tells which of some checksums the archive lacks.
        put: Stores one scan, given its file and checksum.
        progress: Is told how many are done, and how many there are.

    Returns:
        Their entries, each with its scan's checksum or with the reason why the scan could not be sent.
    """

    def send_batch(batch: Sequence[ScanSource]) -> dict[str, dict[str, str]]:
        sent: dict[str, dict[str, str]] = {}
        fetched: list[tuple[ScanSource, Path, str]] = []
        with ExitStack() as files:
            for item in batch:
                try:
                    earlier = item.earlier() if item.earlier else None
                    if earlier and not missing({earlier.checksum}) and earlier.is_current():
                        sent[item.entry.source] = {"checksum": earlier.checksum}
                        continue
                    path = files.enter_context(item.fetch())
                    fetched.append((item, path, checksum_of(path)))
                except (PageFailed, TooLarge, OSError) as error:
                    sent[item.entry.source] = {"failure": failure_reason(error)}
            lacking = missing({checksum for *_, checksum in fetched})
            for item, path, checksum in fetched:
                try:
                    if checksum in lacking:
                        put(item, path, checksum)
                        lacking.discard(checksum)
                    sent[item.entry.source] = {"checksum": checksum}
                except (PageFailed, TooLarge, OSError) as error:
                    sent[item.entry.source] = {"failure": failure_reason(error)}
        return sent

    scans = {item.entry.source: item for item in found if not item.entry.failure}
    outcomes: dict[str, dict[str, str]] = {}
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for sending in [pool.submit(send_batch, batch) for batch in _batches(list(scans.values()))]:
            while not wait([sending], timeout=0.5).done:  # on Windows, Ctrl-C cannot end a wait without a timeout
                pass
            outcomes |= sending.result()
            progress(len(outcomes), len(scans))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [e if e.failure else e.model_copy(update=outcomes[e.source]) for e in (item.entry for item in found)]


def upload_layouts(
    found: Sequence[ScanSource],
    entries: Sequence[Entry],
    missing: Callable[[Collection[str]], set[str]],
    put: Callable[[ScanSource, Path, str], None],
) -> tuple[list[LayoutFile], list[LeftOut]]:
    """Send the PAGE and ALTO files of scans that were sent as `entries`. Also lists those that could not be sent."""
    described = {
        (entry.checksum, layout.file.entry.source): layout
        for item, entry in zip(found, entries, strict=True)
        for layout in item.layouts
        if entry.checksum
    }
    sent = upload_scans([layout.file for layout in described.values()], missing, put, lambda done, total: None)
    files = [
        LayoutFile(source=file.source, checksum=file.checksum, format=layout.format, scan=scan, page=page, place=place)
        for ((scan, _), layout), file in zip(described.items(), sent, strict=True)
        for place, page in enumerate(layout.pages)
        if file.checksum
    ]
    return files, [LeftOut(source=file.source, reason=file.failure) for file in sent if file.failure]


def check_size(size: int) -> None:
    """Raise `TooLarge` if so many bytes are past the limit for one scan."""
    if size > MAX_SCAN_BYTES:
        raise TooLarge(f"The scan is past the limit of {MAX_SCAN_BYTES // 2**30} GiB a file. Split it, or compress it.")


def _batches(scans: Sequence[ScanSource]) -> Iterator[list[ScanSource]]:
    """Divide scans into batches.

    Scans that must be fetched go one by one, since each takes room on this disk until it is sent.
    """
    size = max(1, min(_FILES_PER_QUESTION, len(scans) // _THREADS))
    for is_local, run in groupby(scans, lambda item: item.path is not None):
        while batch := list(islice(run, size if is_local else 1)):
            yield batch


def checksum_of(path: Path) -> str:
    """Compute a scan's SHA-256. Raises `TooLarge`, before reading it, if it is past the limit."""
    check_size(path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def failure_reason(error: Exception) -> str:
    """Say why a scan cannot be sent, as its row will."""
    return f"The file cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
