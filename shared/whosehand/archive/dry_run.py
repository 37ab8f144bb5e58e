"""A dry run: what a job would meet, and about how long it would take."""

import time
from collections.abc import Sequence
from contextlib import suppress

from whosehand.archive.upload import checksum_of, failure_reason
from whosehand.errors import PageFailed, TooLarge, UnusableInput
from whosehand.methods.registry import method_for
from whosehand.pipeline.worker_cache import page_of
from whosehand.reading.scans import open_scan
from whosehand.records.entries import LeftOut
from whosehand.records.jobs import Options, Plan
from whosehand.settings import cores
from whosehand.sources.scan_source import ScanSource

_SAMPLE = 4


def estimate(found: Sequence[ScanSource], left_out: Sequence[LeftOut], options: Options) -> Plan:
    """Open each scan on this machine. Scans at a remote address are not fetched, and count as one page each."""
    first_with: dict[str, str] = {}
    counts: dict[str, int] = {}
    duplicates, unusable, usable = [], [], []
    for item in found:
        source = item.entry.source
        try:
            if item.entry.failure:
                raise PageFailed(item.entry.failure)
            if source not in counts and not _is_remote(item):
                with item.fetch() as path:
                    checksum = checksum_of(path)
                    with path.open("rb") as file, open_scan(file) as scan:
                        counts[source] = scan.page_count
                if first_with.setdefault(checksum, source) != source:
                    duplicates.append((source, first_with[checksum]))
            usable.append(item)
        except (PageFailed, TooLarge, OSError) as error:
            unusable.append(LeftOut(source=source, reason=failure_reason(error)))
    pages = sum(1 if item.entry.page else counts.get(item.entry.source, 1) for item in usable)
    per_page = _seconds_per_page([item for item in usable if not _is_remote(item)], options)
    return Plan(
        scans=len({item.entry.source for item in found}),
        pages=pages,
        duplicates=tuple(duplicates),
        unusable=tuple(unusable),
        left_out=tuple(left_out),
        seconds=None if per_page is None else round(pages * per_page / cores(), 1),
    )


def _is_remote(item: ScanSource) -> bool:
    return "://" in item.entry.source


def _seconds_per_page(local: Sequence[ScanSource], options: Options) -> float | None:
    """Time pages spread over the job. The first is done twice, since its first time includes loading the model."""
    sample = local[:: max(1, len(local) // _SAMPLE)][:_SAMPLE]
    times = []
    for item in (*sample[:1], *sample):
        start = time.perf_counter()
        with suppress(UnusableInput), item.fetch() as path, path.open("rb") as file, open_scan(file) as scan:
            method_for(options).sign(page_of(scan, item.entry)[0])
        times.append(time.perf_counter() - start)
    return sum(times[1:]) / len(sample) if sample else None
