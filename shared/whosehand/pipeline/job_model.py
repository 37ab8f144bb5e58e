"""Keeps each job to one model at a time, though workers with different models share the queue."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from whosehand.catalogue import job_models, jobs
from whosehand.catalogue.tasks import Task
from whosehand.errors import Unreachable
from whosehand.methods.registry import method_for
from whosehand.pipeline import planning
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Job
from whosehand.settings import MODEL_PATIENCE_SECONDS

log = logging.getLogger(__name__)

_NEED_NO_MODEL = (Step.JOIN, Step.CLOSE_JOB)


def run_step(step: Callable[[WorkerCache, Job, Task], Outcome], cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Do a step if this worker has the job's model. The first worker to reach a job decides which that is.

    A worker with another model leaves the task alone while those with the job's model are at work. Once they have
    gone, it starts the job over with its own.

    Raises:
        Unreachable: The task is for other workers. As in an outage, it is handed back and no attempt is counted.
    """
    if task.step in _NEED_NO_MODEL:
        return step(cache, job, task)
    own = method_for(job.options).version
    if job.model != own:
        with cache.catalogue.writing() as connection:
            model = jobs.get(connection, job.id, lock=True, lists=False).model
            if model is None:
                job_models.record(connection, job.id, own)
            elif model != own and job_models.is_attended(connection, task, MODEL_PATIENCE_SECONDS):
                raise Unreachable(f"Job {job.id} is being done with the model {model}, and this worker has {own}.")
            elif model != own:
                log.warning("job=%s starts over with %s, since no worker with %s is at it", job.id, own, model)
                return Outcome([partial(_start_over, job=job, model=own)])
    outcome = step(cache, job, task)
    return replace(outcome, writes=[partial(job_models.touch, job_id=job.id), *outcome.writes])


def _start_over(connection: Connection, job: Job, model: str) -> None:
    job_models.record(connection, job.id, model)
    planning.start_over(connection, job.id)
