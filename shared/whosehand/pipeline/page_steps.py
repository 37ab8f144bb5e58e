"""The map steps: from a stored scan to a signature for each of its pages."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, scans, signatures, tasks
from whosehand.catalogue.members import Member
from whosehand.catalogue.signatures import SignatureStatus
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import PageFailed, TooLittleWriting
from whosehand.methods.protocol import Arrays, Page
from whosehand.methods.registry import method_for
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.reading.picture import Picture
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.settings import URGENT_ENTRIES

log = logging.getLogger(__name__)


def versions(job: Job) -> list[str]:
    """What a job needs of each page: the method's signature and, for `changes`, the place of any second hand."""
    version = method_for(job.options).version
    return [version, f"{version}/second-hand"] if job.kind == "changes" else [version]


def read_scan(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Find a scan's pages. A lone page is signed at once; several fan out."""
    with cache.catalogue.reading() as connection:
        scan = members.at(connection, job.id, int(task.subject))
        checksum = scan.entry.checksum or ""
        count = scans.page_count(connection, checksum)
    log.info("job=%s subject=%s scan=%s source=%r", job.id, task.subject, checksum, scan.entry.source)
    count = count or cache.scan(checksum).page_count
    if (scan.entry.page or 1) > count:
        raise PageFailed(f"There is no page {scan.entry.page}: the scan has {count}.")
    numbers = [scan.entry.page] if scan.entry.page else range(1, count + 1)
    entries = {pages.key_of(entry): entry for entry in (_named(scan.entry, number, count) for number in numbers)}
    entries, with_new_words = _keep_word_boxes(cache, entries)

    def catalogue(connection: Connection) -> None:
        scans.set_page_count(connection, checksum, count)
        pages.add(connection, entries, rename=bool(scan.entry.id or scan.entry.columns or with_new_words))
        signatures.forget(connection, "words", with_new_words)
        opened = (Member(scan.position, scan.known, entry, key) for key, entry in entries.items())
        members.replace(connection, job.id, scan.position, opened)
        if len(entries) > 1:
            jobs.advance(connection, job.id, total=len(entries) - 1)

    if len(entries) > 1 or with_new_words:
        return Outcome(
            [catalogue], [NewTask(Step.SIGN_PAGE, key) for key in entries], bulk=len(entries) > URGENT_ENTRIES
        )
    signed = _sign(cache, job, *next(iter(entries.items())))
    return replace(signed, writes=[catalogue, *signed.writes])


def fail_scan(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    def record(connection: Connection) -> None:
        scan = members.at(connection, job.id, int(task.subject))
        failed = replace(scan, entry=scan.entry.model_copy(update={"failure": reason}))
        members.replace(connection, job.id, scan.position, [failed])
        jobs.advance(connection, job.id, done=1)

    return Outcome([record])


def sign_page(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    with cache.catalogue.reading() as connection:
        entry = pages.get(connection, task.subject)
    return _sign(cache, job, task.subject, entry)


def fail_page(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    return _record(job, task.subject, SignatureStatus("failed", reason))


def describe_batch(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    return Outcome(output=pack(method_for(job.options).describe(unpack(task.payload or b""))))


def fail_batch(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    return Outcome(failure=reason)


def combine_page(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    with cache.catalogue.reading() as connection:
        outputs = tasks.outputs(connection, task)
    for _, failure in outputs:
        if failure is not None:
            raise PageFailed(failure)
    try:
        signature = method_for(job.options).combine([unpack(output) for output, _ in outputs])
    except TooLittleWriting as error:
        return _record(job, task.subject, SignatureStatus("too_little_writing", str(error)))
    return _record(job, task.subject, SignatureStatus("read"), [signature])


def _keep_word_boxes(cache: WorkerCache, entries: dict[str, Entry]) -> tuple[dict[str, Entry], list[str]]:
    """A page keeps its word boxes until it is sent with others. Also gives the keys of the pages that were."""
    with cache.catalogue.reading() as connection:
        stored = pages.entries(connection, entries)
    with_new_words = [key for key, old in stored.items() if entries[key].words not in ((), old.words)]
    kept = {
        key: entries[key].model_copy(update={"words": old.words})
        for key, old in stored.items()
        if key not in with_new_words
    }
    return entries | kept, with_new_words


def _sign(cache: WorkerCache, job: Job, key: str, entry: Entry) -> Outcome:
    with cache.catalogue.reading() as connection:
        earlier = [signatures.statuses(connection, version, [key]).get(key) for version in versions(job)]
    if all(status and status.verdict != "failed" for status in earlier):
        return Outcome([partial(jobs.advance, job_id=job.id, done=1)])
    method = method_for(job.options)
    try:
        page, picture = cache.page(entry if method.per_document else entry.model_copy(update={"words": ()}))
        batches = method.split(page, job.options.batch_size)
        if len(batches) > 1:
            children = [NewTask(Step.DESCRIBE_BATCH, key, pack(batch)) for batch in batches]
            return Outcome(children=children, then=NewTask(Step.COMBINE_PAGE, key))
        made = [method.combine([method.describe(batches[0])])]
        if job.kind == "changes":
            made.append(_second_hand(page, picture))
    except TooLittleWriting as error:
        return _record(job, key, SignatureStatus("too_little_writing", str(error)))
    except PageFailed as error:
        return _record(job, key, SignatureStatus("failed", str(error)))
    return _record(job, key, SignatureStatus("read"), made)


def _second_hand(page: Page, picture: Picture) -> Arrays:
    from whosehand.methods.strokes.questions import second_hand

    box = second_hand(page)
    return {} if box is None else {"region": np.array(picture.region(box).model_dump_json(exclude_defaults=True))}


def _record(job: Job, key: str, status: SignatureStatus, made: Sequence[Arrays] = ()) -> Outcome:
    log.info("job=%s page=%s verdict=%s %s", job.id, key, status.verdict, status.reason)
    packed = dict(zip(versions(job), map(pack, made), strict=False))

    def record(connection: Connection) -> None:
        if pages.exists(connection, key):  # another job's page may have been removed meanwhile
            for version in versions(job):
                signatures.put(connection, key, version, status, packed.get(version))
        jobs.advance(connection, job.id, done=1)

    return Outcome([record])


def _named(entry: Entry, number: int, count: int) -> Entry:
    """The entry of one page. Without an id of the user's, it is called `source`, `source#page` or `…@x,y,w,h`."""
    name = entry.source if count == 1 else f"{entry.source}#{number}"
    if region := entry.region:
        name += f"@{region.x:g},{region.y:g},{region.width:g},{region.height:g}"
    return entry.model_copy(update={"page": number, "id": entry.id or name})
