"""The root of every job: once all the pages that it needs are signed, it hands over to the answer for its kind."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, false

from whosehand import settings
from whosehand.catalogue import jobs, members, page_choices, pages, signatures, tasks
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import SignatureLost
from whosehand.pipeline import page_sets, planning, scoring
from whosehand.pipeline.job_pages import read_pages
from whosehand.pipeline.large import audit, find, group, passages, similar
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.page_steps import versions
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import PageSet, question_for
from whosehand.records.jobs import Job, State
from whosehand.settings import URGENT_ENTRIES

_SIGNED_AT_A_TIME = 100_000
_FROM_THE_SHARDS: dict[str, Callable[[WorkerCache, Job], Outcome]] = {
    "audit": audit.plan,
    "find": find.plan,
    "group": group.plan,
    "identify": scoring.plan,
    "passages": passages.plan,
    "similar": similar.plan,
}
"""How the questions are answered that may be about more pages than memory holds."""


def answer_job(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Answer the job's question, after signing any page that this model has not seen, such as an old reference."""
    question = question_for(job.kind)
    with cache.catalogue.reading() as connection:
        draws_on = None if members.has_known(connection, job.id) else question.draws_on
        if unsigned := _unsigned(connection, job, draws_on):
            return Outcome(
                [partial(jobs.advance, job_id=job.id, total=len(unsigned))],
                children=[NewTask(Step.SIGN_PAGE, key) for key in unsigned],
                then=NewTask(Step.ANSWER_JOB),
                bulk=len(unsigned) > URGENT_ENTRIES,
            )
        compared = page_sets.CHOICES[draws_on] if draws_on and draws_on is not PageSet.REFERENCES else false()
        is_large = job.kind in _FROM_THE_SHARDS and (
            members.exceed(connection, job.id, settings.IN_MEMORY)
            or page_choices.exceed(connection, compared, settings.IN_MEMORY)
        )
        own = [] if is_large else members.of_job(connection, job.id)
        others = set() if is_large else set(page_choices.keys(connection, compared)) - {member.key for member in own}
    if is_large:
        return _FROM_THE_SHARDS[job.kind](cache, job)
    return question.answer(cache, read_pages(cache, job, own, sorted(others)))


def _unsigned(connection: Connection, job: Job, draws_on: PageSet | None) -> list[str]:
    """List the pages that the job needs signed or analysed, or some of them if they are very many."""
    question = question_for(job.kind)
    model, *analyses = versions(job, question.analyses)
    needs = [(page_choices.of_job(job.id, known=question.searches), version) for version in analyses]
    is_large = members.exceed(connection, job.id, settings.IN_MEMORY)
    is_wide = draws_on or is_large  # then counting is the quicker way
    if not is_wide or signatures.count_tried(connection, model) != pages.count(connection):
        needs.insert(0, (page_choices.of_job(job.id), model))
        needs += [(page_sets.CHOICES[draws_on], model)] if draws_on else []
        if is_large:  # the shards of an analysis are made from its pages' signatures too
            needs += [(page_choices.signed_by(version), model) for version in analyses]
    found = (key for need in needs for key in page_choices.untried(connection, *need, _SIGNED_AT_A_TIME))
    return list(dict.fromkeys(found))


def close_job(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """End a job whose batches have all been scored."""
    return Outcome([partial(jobs.end, job_id=job.id, state="done")])


def join(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """End a task whose children have done all its work."""
    return Outcome()


def fail_job(job: Job, state: State, reason: str) -> Outcome:
    """End a job early, with a failed row for each page that has none."""
    return Outcome([partial(planning.abandon, job=job, state=state, reason=reason)])


def halt_job(job: Job, reason: str) -> Outcome:
    """End a job without reading anything of it."""
    return Outcome(
        [partial(tasks.drop, job_id=job.id), partial(jobs.end, job_id=job.id, state="crashed", error=reason)]
    )


def restart_job(cache: WorkerCache, job: Job, lost: SignatureLost) -> Outcome:
    """Have a lost signature made again. Damage seldom comes alone, so all of that model's are looked at."""
    with cache.catalogue.reading() as connection:
        others = signatures.damaged(connection, lost.version) if lost.damaged else []
    damaged = {*others, *((key, lost.version) for key in lost.damaged)}
    return Outcome([partial(signatures.drop, which=damaged), partial(planning.restart, job=job)])
