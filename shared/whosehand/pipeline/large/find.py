"""`find`: the shards are searched roughly, and the passages of the pages that were found are ranked exactly."""

from functools import partial

import numpy as np

from whosehand.catalogue import members, slots
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.matching.first_pass import bytes_of
from whosehand.methods.registry import method_for
from whosehand.methods.strokes.search import Search
from whosehand.pipeline import finding
from whosehand.pipeline.job_pages import JobPages, read_pages
from whosehand.pipeline.large import nearest, steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import PASSAGES
from whosehand.records.jobs import Job

_MARGIN = 128  # passages found beyond those that are needed, since the search is rough and some show the same ink
_FOR_EACH_OF_THE_SAMPLE = 8  # its own passages are found too, in both tables


def plan(cache: WorkerCache, job: Job, times: int = 1, found: int = 0) -> Outcome:
    """Have the passages in the pages' signatures searched, and those of their closer divisions.

    Args:
        times: How many times as many passages to find as usual.
        found: How many pages the search before has found.
    """
    job_pages = _own_pages(cache, job)
    if not job_pages.signed:
        return finding.answer(cache, job_pages)
    sample = list({key: None for _, key in job_pages.signed})
    question = bytes_of(Search(list(cache.signatures(job_pages.version, sample))).vector[None])
    most = times * (2 * job.options.top + _FOR_EACH_OF_THE_SAMPLE * len(sample) + _MARGIN)
    given, children, among = [each.key or "" for each in job_pages.own if each.known], [], {}
    with cache.catalogue.reading() as connection:
        for version in (PASSAGES.version(job_pages.version), job_pages.version)[: 1 if given else 2]:
            count = slots.of_version(connection, version).slots
            children += nearest.searches(Step.SEARCH_PASSAGES, count, version=version, question=question, most=most)
            among = {"only": np.array(sorted(slots.of_pages(connection, version, given).values()), np.int32)}
    then = NewTask(Step.RANK_PLACES, payload=pack({"so_far": np.array([times, found]), **(among if given else {})}))
    return Outcome(children=children, then=then) if children else finding.answer(cache, job_pages)


def search_passages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Search some shards, and give the keys of the pages on which the nearest passages lie."""
    given, model = unpack(task.payload or b""), method_for(job.options).version
    table = tables.places(cache, model, None if given["version"] == model else str(given["version"]))
    only = steps.shared_by_parent(cache, task).get("only")
    found = nearest.search(
        table, given["shards"].tolist(), int(given["below"]), given["question"], int(given["most"]), only
    )
    return Outcome(output=pack(found))


def rank_places(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Answer as for a small archive, which consists of the pages that were found.

    If too many of those show the sample's own ink, as its lines and words do, more are searched for.
    """
    (found,), (times, before) = nearest.found_by_children(cache, task), unpack(task.payload or b"")["so_far"].tolist()
    further = partial(plan, cache, job, 4 * times, len(found)) if len(found) > before else None
    return finding.answer(cache, _own_pages(cache, job), found, further)


def _own_pages(cache: WorkerCache, job: Job) -> JobPages:
    with cache.catalogue.reading() as connection:
        own = members.of_job(connection, job.id)
    return read_pages(cache, job, own)
