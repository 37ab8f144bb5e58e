"""The root of every job: once all the pages that it needs are signed, it hands over to the answer for its kind."""

from functools import partial

from whosehand.catalogue import jobs, members, signatures, tasks
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.errors import SignatureLost
from whosehand.pipeline import page_sets, planning
from whosehand.pipeline.job_pages import JobPages, turns_of
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.page_steps import versions
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import question_for
from whosehand.records.jobs import Job, State
from whosehand.settings import URGENT_ENTRIES


def answer_job(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Answer the job's question, after signing any page that this model has not seen, such as an old reference."""
    question = question_for(job.kind)
    with cache.catalogue.reading() as connection:
        own = members.of_job(connection, job.id)
        keys = {member.key for member in own if member.key}
        draws_on = None if any(member.known for member in own) else question.draws_on
        others = sorted(page_sets.keys(connection, draws_on) - keys)
        needed = [*sorted(keys), *others]
        analysed = {member.key for member in own if member.key and member.known == question.searches}
        model, *analyses = versions(job, question.analyses)
        statuses = [signatures.statuses(connection, model, needed)]
        statuses += [signatures.statuses(connection, version, analysed) for version in analyses]
    lacking = {key for found in statuses[1:] for key in analysed if key not in found}
    unsigned = [key for key in needed if key not in statuses[0] or key in lacking]
    if not unsigned:
        unread = {key: status for found in statuses for key, status in found.items() if status.verdict != "read"}
        read = statuses[0] | unread
        return question.answer(cache, JobPages(job, own, others, read, turns_of(cache, job, own, read)))
    return Outcome(
        [partial(jobs.advance, job_id=job.id, total=len(unsigned))],
        children=[NewTask(Step.SIGN_PAGE, key) for key in unsigned],
        then=NewTask(Step.ANSWER_JOB),
        bulk=len(unsigned) > URGENT_ENTRIES,
    )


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
