"""Groups pages by hand, in rounds of two map steps.

The first finds the groups that are near each group. Its reducer cuts the groups into blocks that keep the near ones
together. The second joins groups within each block, as a small archive's are joined. Every page starts as a group.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from whosehand.catalogue.tasks import NewTask, Task
from whosehand.matching import grouping
from whosehand.matching.blocks import averages, blocks_of, one_page_each
from whosehand.matching.first_pass import SignIndex
from whosehand.matching.linkage import renumber
from whosehand.matching.profiles import Labels
from whosehand.matching.shortlist import ByWriter
from whosehand.methods.protocol import Arrays
from whosehand.methods.registry import method_for
from whosehand.methods.strokes.calibration import shipped
from whosehand.pipeline.large import steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Job
from whosehand.shards.table import Table

BLOCK = 1024  # groups
PARTNERS = 6
_GROUPS_PER_TASK = 4096
_BLOCKS_PER_TASK = 2
_TURNS = 1 + grouping.ROUNDS + 2  # what one round misses, or cuts apart, takes another


class Grouping(NamedTuple):
    """How far a grouping has come. A reducer's payload holds it."""

    slots: Labels
    labels: Labels
    turn: int
    version: str
    """Of the analysis that gives the pages' main hands; empty for their signatures."""
    then: str
    """The step that takes the finished grouping."""

    def task(self, step: str) -> NewTask:
        return NewTask(
            step, f"round-{self.turn + 1}", pack({name: np.asarray(v) for name, v in self._asdict().items()})
        )

    @classmethod
    def of(cls, arrays: Arrays) -> "Grouping":
        return cls(arrays["slots"], arrays["labels"], int(arrays["turn"]), str(arrays["version"]), str(arrays["then"]))

    def table(self, cache: WorkerCache, job: Job) -> Table:
        table = tables.vectors(cache, method_for(job.options).version, self.version or None)
        table.prepare()
        return table


def begin(slots: Sequence[int], then: Step, version: str = "") -> Outcome:
    """Start to group the pages in some slots. The step `then` gets the finished `Grouping` as its payload."""
    return _next_round(Grouping(np.array(slots, np.intp), np.arange(len(slots)), 0, version, then))


def link_groups(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Find the groups that are nearest to some groups, by one page of each."""

    def prepare() -> tuple[Labels, SignIndex]:
        chosen = now.slots[one_page_each(ByWriter(now.labels), now.turn)]
        return chosen, SignIndex(lambda groups: table.take("signs", chosen[groups]), np.arange(len(chosen)), now.turn)

    now, groups = Grouping.of(steps.shared_by_parent(cache, task)), np.arange(*unpack(task.payload or b"")["groups"])
    table = now.table(cache, job)
    chosen, index = cache.largest((job.id, task.parent_id, now.turn, "links"), prepare)
    partners, bits = index.nearest(table.take("signs", chosen[groups]), PARTNERS + 1)
    partners[partners == groups[:, None]] = -1
    return Outcome(output=pack({"partners": partners.astype(np.int32), "bits": bits.astype(np.int16)}))


def cut_blocks(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Cut the groups into blocks, and share those out."""
    cache.make_room()
    links = steps.outputs_of_children(cache, task)
    partners, bits = (np.concatenate([each[name] for each in links]) for name in ("partners", "bits"))
    return _joining(Grouping.of(unpack(task.payload or b"")), blocks_of(partners, bits, BLOCK))


def join_groups(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Join the groups within some blocks, and give for each group the first of those that it is now one with."""
    now, network = Grouping.of(steps.shared_by_parent(cache, task)), shipped().network
    fetch = tables.fetching(now.table(cache, job), now.slots)
    name, found = (job.id, task.parent_id, now.turn), []
    by_group = cache.largest((*name, "groups"), partial(ByWriter, now.labels))
    cohort = grouping.cohort_of(count := len(by_group.sizes))
    for block in (blocks := list(unpack(task.payload or b"").values())):
        if now.turn:
            rivals = cache.prepared((*name, "rivals"), lambda: averages(fetch, by_group, cohort).vectors)
            hands = averages(fetch, by_group, block)
            crowded = grouping.crowding_among(hands.vectors, block, rivals, cohort)
            joined = grouping.join_hands(hands, by_group.sizes[block], crowded, count, network)
        else:
            joined = grouping.join_certain(fetch(block), network)
        found.append(block[np.unique(joined, return_index=True)[1]][joined])
    return Outcome(output=pack({"groups": np.concatenate(blocks), "joined": np.concatenate(found)}))


def merge_blocks(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Put the blocks together again, and begin the next round, unless this one has joined nothing."""
    now = Grouping.of(unpack(task.payload or b""))
    joined = np.arange(now.labels.max() + 1)
    for each in steps.outputs_of_children(cache, task):
        joined[each["groups"]] = each["joined"]
    is_settled = now.turn > 0 and np.array_equal(joined, np.arange(len(joined)))
    return _next_round(now._replace(labels=renumber(joined[now.labels]), turn=_TURNS if is_settled else now.turn + 1))


def _next_round(now: Grouping) -> Outcome:
    count = int(now.labels.max(initial=-1)) + 1
    if now.turn >= _TURNS or count < 2:
        return Outcome(children=[NewTask(Step.JOIN)], then=now.task(now.then))
    if count <= BLOCK:
        return _joining(now, [np.arange(count)])
    children = [
        NewTask(
            Step.LINK_GROUPS,
            f"groups-from-{start + 1}",
            pack({"groups": np.array([start, min(start + _GROUPS_PER_TASK, count)])}),
        )
        for start in range(0, count, _GROUPS_PER_TASK)
    ]
    return Outcome(children=children, then=now.task(Step.CUT_BLOCKS))


def _joining(now: Grouping, blocks: Sequence[Labels]) -> Outcome:
    children = [
        NewTask(
            Step.JOIN_GROUPS,
            f"blocks-from-{start + 1}",
            pack({str(at): block for at, block in enumerate(blocks[start : start + _BLOCKS_PER_TASK])}),
        )
        for start in range(0, len(blocks), _BLOCKS_PER_TASK)
    ]
    return Outcome(children=children, then=now.task(Step.MERGE_BLOCKS))
