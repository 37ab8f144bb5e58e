"""The map steps: from a stored scan to a signature for each of its pages."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, scans, signatures, tasks
from whosehand.catalogue.members import Member
from whosehand.catalogue.signatures import SignatureStatus
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import PageFailed, TooLittleWriting
from whosehand.methods.protocol import Arrays, Batched
from whosehand.methods.registry import METHODS, method_for
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.page_passages import with_boxes_on_scan
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import PageAnalysis, question_for
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.settings import URGENT_ENTRIES

log = logging.getLogger(__name__)

_READ = SignatureStatus("read")


def versions(job: Job, analyses: Sequence[PageAnalysis]) -> list[str]:
    """List what a job needs of a page: the method's signature, then each of these analyses."""
    model = method_for(job.options).version
    return [model, *(analysis.version(model) for analysis in analyses)]


def read_scan(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Find a scan's pages. A lone page is signed at once; several fan out."""
    with cache.catalogue.reading() as connection:
        scan = members.at(connection, job.id, int(task.subject))
        checksum = scan.entry.checksum or ""
        count = scans.page_count(connection, checksum)
    log.info("job=%s subject=%s scan=%s", job.id, task.subject, checksum)  # no name: logs outlast an erasure
    count = count or cache.scan(checksum).page_count
    if (scan.entry.page or 1) > count:
        raise PageFailed(f"There is no page {scan.entry.page}: the scan has {count}.")
    numbers = [scan.entry.page] if scan.entry.page else range(1, count + 1)
    entries = {pages.key_of(entry): entry for entry in (_named(scan.entry, number, count) for number in numbers)}
    entries, with_new_words = _keep_word_boxes(cache, entries)

    def catalogue(connection: Connection) -> None:
        scans.set_page_count(connection, checksum, count)
        pages.add(connection, entries, rename=bool(scan.entry.id or scan.entry.columns or with_new_words))
        for method in METHODS.values():
            if method.uses_word_boxes:
                signatures.forget(connection, method.name, with_new_words)
        opened = (Member(scan.position, scan.known, entry, key) for key, entry in entries.items())
        members.replace(connection, job.id, scan.position, opened)
        if len(entries) > 1:
            jobs.advance(connection, job.id, total=len(entries) - 1)

    if len(entries) > 1 or with_new_words:
        return Outcome(
            [catalogue], [NewTask(Step.SIGN_PAGE, key) for key in entries], bulk=len(entries) > URGENT_ENTRIES
        )
    question = question_for(job.kind)
    analyses = question.analyses if scan.known == question.searches else ()
    signed = _sign(cache, job, *next(iter(entries.items())), analyses)
    return replace(signed, writes=[catalogue, *signed.writes])


def fail_scan(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    """Note why a scan cannot be opened, so that it gets one failed row."""

    def record(connection: Connection) -> None:
        scan = members.at(connection, job.id, int(task.subject))
        failed = replace(scan, entry=scan.entry.model_copy(update={"failure": reason}))
        members.replace(connection, job.id, scan.position, [failed])
        jobs.advance(connection, job.id, done=1)

    return Outcome([record])


def sign_page(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Sign one stored page, or fan out into its batches."""
    with cache.catalogue.reading() as connection:
        entry = pages.get(connection, task.subject)
    return _sign(cache, job, task.subject, entry, _analyses_of(cache, job, task.subject))


def fail_page(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    """Note why a page cannot be signed."""
    return _unsigned(job, task.subject, SignatureStatus("failed", reason), _analyses_of(cache, job, task.subject))


def describe_batch(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Describe one batch of a page, and keep the result for `combine_page`."""
    return Outcome(output=pack(_batched(job).describe(unpack(task.payload or b""))))


def fail_batch(cache: WorkerCache, job: Job, task: Task, reason: str) -> Outcome:
    """Pass the reason why a batch failed to `combine_page`, which fails its page."""
    return Outcome(failure=reason)


def combine_page(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Reduce a page's described batches to its signature, and store that."""
    with cache.catalogue.reading() as connection:
        outputs = tasks.outputs(connection, task)
    for _, failure in outputs:
        if failure is not None:
            raise PageFailed(failure)
    try:
        signature = _batched(job).combine([unpack(output) for output, _ in outputs])
    except TooLittleWriting as error:
        return _unsigned(job, task.subject, SignatureStatus("too_little_writing", str(error)))
    return _finish(job, task.subject, _READ, {method_for(job.options).version: signature})


def _keep_word_boxes(cache: WorkerCache, entries: dict[str, Entry]) -> tuple[dict[str, Entry], list[str]]:
    """Give each entry the word boxes that its page already has, unless it brings new ones.

    Returns the entries, and the keys of the stored pages whose boxes have changed.
    """
    with cache.catalogue.reading() as connection:
        stored = pages.entries(connection, entries)
    with_new_words = [key for key, old in stored.items() if entries[key].words not in ((), old.words)]
    kept = {
        key: entries[key].model_copy(update={"words": old.words})
        for key, old in stored.items()
        if key not in with_new_words
    }
    return entries | kept, with_new_words


def _analyses_of(cache: WorkerCache, job: Job, key: str) -> Sequence[PageAnalysis]:
    """List the analyses that a job needs of one page. It needs none of a reference or a sample."""
    question = question_for(job.kind)
    if not question.analyses:
        return ()
    with cache.catalogue.reading() as connection:
        return question.analyses if members.has_page(connection, job.id, key, known=question.searches) else ()


def _sign(cache: WorkerCache, job: Job, key: str, entry: Entry, analyses: Sequence[PageAnalysis]) -> Outcome:
    with cache.catalogue.reading() as connection:
        earlier = [signatures.statuses(connection, version, [key]).get(key) for version in versions(job, analyses)]
    if all(status and status.verdict != "failed" for status in earlier):
        return Outcome([partial(jobs.advance, job_id=job.id, done=1)])
    method = method_for(job.options)
    if not METHODS[job.options.method].uses_word_boxes:
        entry = entry.model_copy(update={"words": ()})
    try:
        page, picture = cache.page(entry)
        batches = method.split(page, job.options.batch_size) if isinstance(method, Batched) else []
        made: dict[str, Arrays] = {}
        if not isinstance(method, Batched):
            made[method.version] = with_boxes_on_scan(method.sign(page), picture)
        elif len(batches) == 1:
            made[method.version] = method.combine([method.describe(batches[0])])
        for analysis in analyses:
            made[analysis.version(method.version)] = with_boxes_on_scan(analysis.compute(page), picture)
    except TooLittleWriting as error:
        return _unsigned(job, key, SignatureStatus("too_little_writing", str(error)), analyses)
    except PageFailed as error:
        return _unsigned(job, key, SignatureStatus("failed", str(error)), analyses)
    if len(batches) > 1:
        children = [NewTask(Step.DESCRIBE_BATCH, key, pack(batch)) for batch in batches]
        return Outcome([_storing(key, _READ, made)], children, then=NewTask(Step.COMBINE_PAGE, key))
    return _finish(job, key, _READ, made)


def _batched(job: Job) -> Batched:
    """Give the method of a job whose page was split."""
    return cast(Batched, method_for(job.options))


def _unsigned(job: Job, key: str, status: SignatureStatus, analyses: Sequence[PageAnalysis] = ()) -> Outcome:
    """End the work on a page that gets no signature, and note why under every version that the job needs."""
    return _finish(job, key, status, dict.fromkeys(versions(job, analyses)))


def _finish(job: Job, key: str, status: SignatureStatus, made: Mapping[str, Arrays | None]) -> Outcome:
    log.info("job=%s page=%s verdict=%s %s", job.id, key, status.verdict, status.reason)
    return Outcome([_storing(key, status, made), partial(jobs.advance, job_id=job.id, done=1)])


def _storing(key: str, status: SignatureStatus, made: Mapping[str, Arrays | None]) -> Callable[[Connection], None]:
    """Prepare the write that stores what was made of a page, by version."""
    packed = {version: None if arrays is None else pack(arrays) for version, arrays in made.items()}

    def store(connection: Connection) -> None:
        if pages.exists(connection, key):  # another job's page may have been removed meanwhile
            for version, arrays in sorted(packed.items()):  # one order, so that two transactions cannot deadlock
                signatures.put(connection, key, version, status, arrays)

    return store


def _named(entry: Entry, number: int, count: int) -> Entry:
    """Make the entry of one page. Without an id of the user's, it is called `source`, `source#page` or `…@x,y,w,h`."""
    name = entry.source if count == 1 else f"{entry.source}#{number}"
    if region := entry.region:
        name += f"@{region.x:g},{region.y:g},{region.width:g},{region.height:g}"
    return entry.model_copy(update={"page": number, "id": entry.id or name})
