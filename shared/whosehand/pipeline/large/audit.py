"""`audit`: map steps look at the references, a few writers each, and a reducer turns what they saw into findings."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import members, slots
from whosehand.catalogue.database import chunks
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import SignatureLost
from whosehand.matching.audit import FEW_EACH, Observed, doubts_from, observe
from whosehand.matching.first_pass import Codes, SignIndex
from whosehand.matching.profiles import Labels
from whosehand.matching.shortlist import ByWriter, ManyCandidates
from whosehand.methods.protocol import Arrays
from whosehand.methods.registry import method_for
from whosehand.methods.strokes.calibration import shipped
from whosehand.methods.strokes.gallery import numbered
from whosehand.pipeline.job_pages import read_pages
from whosehand.pipeline.large import steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import audit
from whosehand.records.jobs import Job
from whosehand.shards.table import Table

_REFERENCES_PER_TASK = 500
_NEAREST = 64


def plan(cache: WorkerCache, job: Job) -> Outcome:
    """List the pages that are fit to be references, in the job's order, and share them out."""
    version, claims, refused = method_for(job.options).version, dict[int, str](), set[str]()
    with cache.catalogue.reading() as connection:
        for chunk in chunks(member for member in members.asked(connection, job.id) if member.key):
            slot_of = slots.of_pages(connection, version, {member.key or "" for member in chunk})
            for key, writer in ((member.key or "", member.entry.writer or "") for member in chunk):
                if key not in slot_of or claims.setdefault(slot_of[key], writer) != writer:
                    refused.add(key)
        for slot in slots.of_pages(connection, version, refused).values():
            del claims[slot]
    _, labels = numbered(list(claims.values()))
    shared = {"slots": np.array(list(claims), np.intp), "labels": labels, "refused": np.array(sorted(refused), str)}
    children = [
        NewTask(Step.CHECK_REFERENCES, f"references-from-{start + 1}", pack({"start": np.array(start)}))
        for start in range(0, max(len(labels), 1), _REFERENCES_PER_TASK)
    ]
    return Outcome(children=children, then=NewTask(Step.LIST_FINDINGS, payload=pack(shared)))


def check_references(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Look at some references. They are taken writer by writer."""
    shared, start = steps.shared_by_parent(cache, task), int(unpack(task.payload or b"")["start"])
    seen = Observed([], [], [])
    if len(shared["slots"]):
        table = tables.vectors(cache, method_for(job.options).version)
        many, signs, few_each, the_rest = cache.largest((job.id, task.parent_id), partial(_prepare, table, shared))
        chosen = many.by_writer.order[start : start + _REFERENCES_PER_TASK]
        rivals, bits = few_each.nearest(signs(chosen), _NEAREST)
        nearest = rivals
        if the_rest:
            others, their_bits = the_rest.nearest(signs(chosen), _NEAREST)
            order = np.argsort(np.hstack([bits, their_bits]), axis=1, kind="stable")[:, :_NEAREST]
            nearest = np.take_along_axis(np.hstack([rivals, others]), order, axis=1)
        seen = observe(many, chosen, nearest, rivals, shipped().network)
    return Outcome(output=pack({name: np.array(found, np.intp) for name, found in vars(seen).items()}))


def list_findings(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """End the job. Only the pages that it has something to say of are fetched."""
    cache.make_room()
    shared, table = unpack(task.payload or b""), tables.vectors(cache, method_for(job.options).version)
    observed = [
        Observed(*(found.tolist() for found in each.values())) for each in steps.outputs_of_children(cache, task)
    ]
    indices = {index for each in observed for found in vars(each).values() for index in np.ravel(found).tolist()}
    by_writer = ByWriter(shared["labels"])
    named = sorted({*indices, *(int(by_writer.of(by_writer.labels[index])[0]) for index in indices)})
    key_of = dict(zip(named, table.keys(shared["slots"][named]) if named else (), strict=True))
    with cache.catalogue.reading() as connection:
        odd = {None, *key_of.values(), *shared["refused"].tolist()}
        for keys in chunks(members.sent_from_several_files(connection, job.id)):  # often two paths of one file
            suspects = read_pages(cache, job, members.with_keys(connection, job.id, keys))
            odd.update(found.page_key for found in audit.duplicates(cache, suspects))
        job_pages = read_pages(cache, job, members.with_keys(connection, job.id, odd))
    fit, refusals = job_pages.labelled(job_pages.asked)
    is_any_gone = len(shared["slots"]) and (table.take("key", shared["slots"]) == b"").any()
    if is_any_gone or not fit.keys().isdisjoint(shared["refused"].tolist()):  # or another job has signed it since
        raise SignatureLost(job_pages.version)
    names = {int(by_writer.labels[index]): fit[key].writer or "" for index, key in key_of.items()}
    found = audit.findings(cache, job_pages, doubts_from(observed, by_writer, names), fit, key_of)

    def record(connection: Connection) -> None:
        members.set_every_outcome(connection, job.id, "read")
        job_pages.end(connection, found, list(filter(None, refusals)))

    return Outcome([record])


def _prepare(
    table: Table, shared: Arrays
) -> tuple[ManyCandidates, Callable[[Labels], Codes], SignIndex, SignIndex | None]:
    """Prepare the references for scoring, with an index of a few of each writer's, and one of any others."""
    table.prepare()

    def signs(indices: Labels) -> Codes:
        return table.take("signs", shared["slots"][indices])

    many = ManyCandidates.among(tables.fetching(table, shared["slots"]), ByWriter(shared["labels"]))
    few = many.by_writer.sample(np.arange(many.count), FEW_EACH)
    rest = np.setdiff1d(np.arange(len(shared["slots"])), few)
    return many, signs, SignIndex(signs, few), SignIndex(signs, rest) if len(rest) else None
