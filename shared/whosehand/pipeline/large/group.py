"""`group`: the pages are grouped in rounds, the hands are stored, and then the rows are."""

from dataclasses import replace

import numpy as np

from whosehand.catalogue import members, page_choices
from whosehand.catalogue.tasks import Task
from whosehand.methods.registry import method_for
from whosehand.pipeline.large import hands, spans, steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import group
from whosehand.records.jobs import Job

_PAGES_PER_TASK = 8_000  # Each transaction rewrites much of an index, so fewer of them are quicker.


def plan(cache: WorkerCache, job: Job) -> Outcome:
    """Start to group the job's pages together with those grouped before."""
    chosen = page_choices.of_job(job.id) | page_choices.GROUPED
    with cache.catalogue.reading() as connection:
        slots = page_choices.signed_slots(connection, chosen, method_for(job.options).version)
    return hands.begin(slots, Step.STORE_HANDS)


def store_hands(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Store the finished grouping, whose new hands are numbered in the job's order, and share out the rows."""
    cache.make_room()
    found = hands.Grouping.of(unpack(task.payload or b""))
    labels = dict(
        zip(found.table(cache, job).keys(found.slots), found.labels.tolist(), strict=True) if len(found.slots) else ()
    )
    labels.pop("", None)
    with cache.catalogue.reading() as connection:
        cluster_of = {key: labels.pop(key) for key in members.asked_keys(connection, job.id) if key in labels}
    cluster_of.update(labels)
    below = {"below": np.array(found.slots.max(initial=-1) + 1)}
    shared = spans.sharing_out(cache, job, Step.LIST_MEMBERS, _PAGES_PER_TASK, 1, below)
    return replace(
        shared, writes=[group.regrouping(cache, method_for(job.options).version, cluster_of), *shared.writes]
    )


def list_members(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Store the rows of one span of pages."""
    job_pages, below = spans.pages_of(cache, job, task), int(steps.shared_by_parent(cache, task)["below"])
    slot_of = spans.slots_of(cache, job_pages, job_pages.version, below)
    return spans.storing(tables.with_turns(cache, job_pages, slot_of), task, group.rows_of)
