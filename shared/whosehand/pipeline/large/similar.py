"""`similar`: for each span of pages, the shards are searched roughly, and what was found is ranked exactly."""

from dataclasses import replace
from functools import partial

import numpy as np

from whosehand.catalogue import members, slots
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.matching.first_pass import as_cosines
from whosehand.matching.neighbours import CROWD, PROBES, SHORTLIST, Closeness, Neighbours
from whosehand.methods.registry import method_for
from whosehand.methods.strokes.collection import SAMPLE
from whosehand.pipeline.large import nearest, spans, steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import similar
from whosehand.records.jobs import Job
from whosehand.shards import erasure
from whosehand.shards.table import Table, count_shards

_MARGIN = 24  # found beyond those that are needed, since the search is rough
_FINDS_PER_TASK = 32_768


def plan(cache: WorkerCache, job: Job) -> Outcome:
    """Fix the pages that are searched, and share out those that are asked about."""
    version = method_for(job.options).version
    with cache.catalogue.reading() as connection:
        now, asked = slots.of_version(connection, version), sum(1 for _ in members.places(connection, job.id))
    similar.check_size(asked, top := min(job.options.top, now.signed + asked))
    size = max(_FINDS_PER_TASK // _to_find(job, now.slots), 1)
    shared = spans.sharing_out(cache, job, Step.MATCH_PAGES, size, max(top, 1), {"below": np.array(now.slots)})
    return replace(shared, writes=[partial(slots.renew_sample, version=version, count=SAMPLE), *shared.writes])


def match_pages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Have the shards searched for one span of pages."""
    job_pages, below = spans.pages_of(cache, job, task), int(steps.shared_by_parent(cache, task)["below"])
    if not (asked := spans.slots_of(cache, job_pages, job_pages.version, below)):
        return spans.storing(job_pages, task, lambda member: ())
    children = nearest.searches(Step.SEARCH_PAGES, below, asked=list(asked.values()), most=_to_find(job, below))
    return Outcome(children=children, then=NewTask(Step.RANK_MATCHES, task.subject, task.payload))


def search_pages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Search some shards."""
    given, (table, _) = unpack(task.payload or b""), tables.embedded(cache, method_for(job.options).version)
    table.prepare()  # any of them may hold the questions
    questions = table.take("bytes", given["asked"])
    return Outcome(
        output=pack(nearest.search(table, given["shards"].tolist(), int(given["below"]), questions, int(given["most"])))
    )


def rank_matches(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Score and re-rank what the searches found, and store the rows."""
    job_pages, below = spans.pages_of(cache, job, task), int(steps.shared_by_parent(cache, task)["below"])
    asked = spans.slots_of(cache, job_pages, job_pages.version, below)
    table, sample = tables.embedded(cache, job_pages.version)
    closeness, found = _closeness(cache, job_pages.version, table, sample), {}
    lists = nearest.found_by_children(cache, task)
    for (key, slot), near in zip(asked.items(), lists, strict=True):
        others = [pair for pair in near.items() if pair[0] != key]
        rows = tables.rows_of(table, np.array([slot, *(other for _, other in others)]))
        (best,), (scores,) = Neighbours(rows, closeness).find([0], job.options.top + similar.SPARE, job.options.rerank)
        found[key] = [(others[at - 1][0], round(float(score), 4)) for at, score in zip(best, scores, strict=True)]
    with cache.catalogue.reading() as connection:
        named = members.with_keys(connection, job.id, {*found, *(key for near in found.values() for key, _ in near)})
    return spans.storing(job_pages, task, similar.matching(cache, job, named, found))


def _to_find(job: Job, slot_count: int) -> int:
    return (
        1
        + min(max(job.options.top + similar.SPARE, SHORTLIST * job.options.rerank), slot_count)
        + _MARGIN
        + nearest.TIES
    )


def _closeness(cache: WorkerCache, version: str, table: Table, sample: list[str]) -> Closeness:
    """Measure how near pages come to each other, among those that the sample was drawn from."""

    def measure() -> bytes:
        with cache.catalogue.reading() as connection:
            probes = np.array(
                [slot for _, slot in sorted(slots.of_pages(connection, version, sample[:PROBES]).items())]
            )
        if len(sample) <= 2 * CROWD:
            return np.array(Closeness(1, 0), np.float64).tobytes()
        below, questions = table.now.sampled_below, table.take("bytes", probes)
        products = nearest.search(table, range(count_shards(below)), below, questions, CROWD + 2)["products"][:, 1:]
        return np.array(Closeness.of(tables.rows_of(table, probes), as_cosines(products, questions.shape[1]))).tobytes()

    name = f"closeness-{table.now.epoch}-{table.now.sampled_below}"
    return Closeness(*np.frombuffer(erasure.learnt(table.folder, name, (), measure)).tolist())
