"""Answers `passages`: a row for each passage, with its hand across the job and, given references, its verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from whosehand.catalogue import jobs, members, pages, references
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.catalogue.tasks import NewTask
from whosehand.methods.registry import method_for
from whosehand.methods.strokes import questions
from whosehand.pipeline import fixed_references, reference_fixing, scoring
from whosehand.pipeline.fixed_references import FixedReferences
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.page_passages import StoredPassage, passages_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.records.rows import Passage, box_columns, lettered_hand


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Give the rows. If there are references, a first run of this step only fixes them, and a second follows it."""
    job = job_pages.job
    if fixing := fixing_references(cache, job):
        return fixing
    keys = list(dict.fromkeys(key for _, key in job_pages.signed))
    found = dict(zip(keys, passages_of(cache, job_pages.version, keys), strict=True))
    listed = [passage for page in found.values() for passage in page]
    on_page = np.cumsum([passage.number == 1 for passage in listed], dtype=np.intp) - 1
    numbers = questions.hands_of([passage.signature for passage in listed], on_page).tolist()
    hands = {passage[:2]: number for passage, number in zip(listed, numbers, strict=True)}
    with cache.catalogue.reading() as connection:
        unused = jobs.unused(connection, job.id)
    return job_pages.close(job_pages.each(rows_of(cache, job, found, hands)), unused=unused)


def fixing_references(cache: WorkerCache, job: Job) -> Outcome | None:
    """Give the outcome that fixes the job's references and has it answered after that, if that is still to do."""
    with cache.catalogue.reading() as connection:
        has_some = members.has_known(connection, job.id) or references.any_signed(
            connection, method_for(job.options).version
        )
        if not has_some or jobs.reference_set(connection, job.id):
            return None
    return Outcome([reference_fixing.fixing(cache, job)], [NewTask(Step.JOIN)], then=NewTask(Step.ANSWER_JOB))


def rows_of(
    cache: WorkerCache, job: Job, found: Mapping[str, Sequence[StoredPassage]], hands: Mapping[tuple[str, int], int]
) -> Callable[[Member], Iterator[Result]]:
    """Make the function that gives a page's rows. `hands` numbers the hand of each page's key and passage."""
    fixed = fixed_references.of_job(cache, job)

    def rows(member: Member) -> Iterator[Result]:
        for passage in found[member.key or ""]:
            entry = member.entry.passage(passage.box) if passage.number > 1 and passage.box else member.entry
            row = Passage(
                **member.names | box_columns(passage.box) | (_verdict(fixed, entry, passage) if fixed else {}),
                passage=passage.number,
                hand=lettered_hand(hands[passage[:2]]),
                key=pages.key_of(entry) if passage.number > 1 else member.key,
                job=job.id,
                references=fixed.digest if fixed else "",
            )
            yield Result(row, member.key)

    return rows


def _verdict(fixed: FixedReferences, entry: Entry, passage: StoredPassage) -> dict[str, Any]:
    """Judge a passage as `identify` judges a page."""
    own = fixed.own_ink([entry], [passage.signature])
    if len(own) == len(fixed.labels):
        return scoring.ONLY_OWN_INK
    return scoring.verdict_of(fixed.gallery.rank([passage.signature], sorted(own)), fixed.gallery.writers, fixed.labels)
