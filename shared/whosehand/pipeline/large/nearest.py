"""The map step that searches some shards for the rows nearest to some questions, and the merging of its finds."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from whosehand.catalogue.tasks import NewTask, Task
from whosehand.matching.first_pass import Codes, largest_products
from whosehand.methods.protocol import Arrays
from whosehand.pipeline.large import steps
from whosehand.pipeline.outcome import Step
from whosehand.pipeline.packing import pack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.shards.table import Table, count_shards

TIES = 16
"""How many fewer than it asked for a search may give."""

_MOST_TASKS = 8  # for one search: a shard takes no longer to search for one question than a task takes to hand out


def searches(step: Step, slot_count: int, **shared: object) -> list[NewTask]:
    """Make the tasks that search the slots `below` a count. Each is given that, its `shards`, and what is shared."""
    numbers, given = np.arange(count_shards(slot_count)), {name: np.asarray(value) for name, value in shared.items()}
    return [
        NewTask(step, f"shards-{own[0]}-{own[-1]}", pack({"shards": own, "below": np.array(slot_count), **given}))
        for own in (np.array_split(numbers, min(len(numbers), _MOST_TASKS)) if slot_count else ())
    ]


def search(
    table: Table,
    shards: Iterable[int],
    below: int,
    questions: Codes,
    most: int,
    only: NDArray[np.integer] | None = None,
) -> Arrays:
    """Find the `most` nearest rows to each question, by the column `bytes`, among all slots or `only` some."""
    found = []
    for shard in map(table.shard, shards):
        wanted = (shard["key"].view(np.uint8)[:: shard["key"].itemsize] > 0) & (shard["slot"] < below)
        if only is not None:
            wanted &= np.isin(shard["slot"], only)
        rows, products = largest_products(shard["bytes"], questions, wanted, min(most, len(wanted)))
        found.append(
            {"slots": shard["slot"][rows], "keys": np.where(rows < 0, b"", shard["key"][rows]), "products": products}
        )
    return {**_merged(found, most), "most": np.array(most)}


def found_by_children(cache: WorkerCache, task: Task) -> list[dict[str, int]]:
    """Give the pages that the searches found for each question, in the order of their keys, with their slots.

    Which of those that tie for the last place were found depends on how the shards are cut. So they are left out,
    unless they are many, as copies of one page would be.
    """
    outputs = steps.outputs_of_children(cache, task)
    found, lists = _merged(outputs, most := int(outputs[0]["most"])), []
    for keys, slots, products in zip(found["keys"], found["slots"], found["products"], strict=True):
        is_tied = (products == products[-1]) & (len(keys) == most)
        kept = (keys != b"") & ~(is_tied & (is_tied.sum() <= TIES))
        lists.append(dict(sorted(zip(keys[kept].astype(str).tolist(), slots[kept].tolist(), strict=True))))
    return lists


def _merged(found: Sequence[Arrays], most: int) -> Arrays:
    joined = {name: np.hstack([each[name] for each in found]) for name in ("keys", "slots", "products")}
    best = np.argsort(-joined["products"], axis=1, kind="stable")[:, :most]
    return {name: np.take_along_axis(values, best, axis=1) for name, values in joined.items()}
