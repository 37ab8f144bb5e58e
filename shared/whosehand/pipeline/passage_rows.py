"""Answers `passages`: a row for each passage, with its hand across the job and, given references, its verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

from whosehand.catalogue import jobs, pages, references
from whosehand.catalogue.members import Member
from whosehand.catalogue.references import Label
from whosehand.catalogue.results import Result
from whosehand.catalogue.tasks import NewTask
from whosehand.methods.registry import method_for
from whosehand.methods.strokes import questions
from whosehand.pipeline import scoring
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.page_passages import StoredPassage, passages_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.rows import Passage, box_columns, lettered_hand


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Give the rows. If there are references, a first run of this step only fixes them, and a second follows it."""
    job = job_pages.job
    with cache.catalogue.reading() as connection:
        digest = jobs.reference_set(connection, job.id)
        labels = references.load_set(connection, digest) if digest else []
        unused = jobs.unused(connection, job.id)
        has_known = any(member.known for member in job_pages.own)
        if not digest and (has_known or references.exist(connection)):
            fit, refusals = scoring.usable_references(connection, job_pages)
            if has_known or fit:

                def fix(connection: Connection) -> None:
                    scoring.fix_references(connection, job_pages, fit, refusals)

                return Outcome([fix], [NewTask(Step.JOIN)], then=NewTask(Step.ANSWER_JOB))

    keys = list(dict.fromkeys(key for _, key in job_pages.signed))
    found = dict(zip(keys, passages_of(cache, job_pages.version, keys), strict=True))
    listed = [passage for page in found.values() for passage in page]
    on_page = np.cumsum([passage.number == 1 for passage in listed], dtype=np.intp) - 1
    numbers = questions.hands_of([passage.signature for passage in listed], on_page).tolist()
    hands = {passage[:2]: lettered_hand(number) for passage, number in zip(listed, numbers, strict=True)}

    def rows(member: Member) -> Iterator[Result]:
        for passage in found[member.key or ""]:
            entry = member.entry.passage(passage.box) if passage.number > 1 and passage.box else member.entry
            row = Passage(
                **member.names | box_columns(passage.box) | (_verdict(cache, job_pages, labels, entry, passage)),
                passage=passage.number,
                hand=hands[passage[:2]],
                key=pages.key_of(entry) if passage.number > 1 else member.key,
                job=job.id,
                references=digest or "",
            )
            yield Result(row, member.key)

    return job_pages.close(job_pages.each(rows), unused=unused)


def _verdict(
    cache: WorkerCache, job_pages: JobPages, labels: Sequence[Label], entry: Entry, passage: StoredPassage
) -> dict[str, Any]:
    """Judge a passage as `identify` judges a page. Without references it has no verdict."""
    if not labels:
        return {}
    gallery = cache.gallery(method_for(job_pages.job.options), labels)
    own = scoring.own_ink(gallery, cache.same_ink(labels), [entry], [passage.signature])
    if len(own) == len(labels):
        return scoring.ONLY_OWN_INK
    return scoring.verdict_of(gallery.rank([passage.signature], sorted(own)), gallery.writers, labels)
