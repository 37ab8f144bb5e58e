"""Runs one task: lease it, do its step, and commit what came of it. Any task may be run twice."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from whosehand.catalogue import jobs, metrics, tasks
from whosehand.catalogue.tasks import ReadyTask, Task
from whosehand.errors import SignatureLost, Unreachable, UnusableInput
from whosehand.pipeline import job_model, job_steps, page_steps, scoring
from whosehand.pipeline.large import audit, find, group, hands, passages, similar
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Job, State
from whosehand.settings import LEASE_SECONDS, MAX_ATTEMPTS
from whosehand.stores import Stores

log = logging.getLogger(__name__)

_LONGEST_REASON = 2_000
_STEPS: dict[str, Callable[[WorkerCache, Job, Task], Outcome]] = {
    Step.READ_SCAN: page_steps.read_scan,
    Step.SIGN_PAGE: page_steps.sign_page,
    Step.DESCRIBE_BATCH: page_steps.describe_batch,
    Step.COMBINE_PAGE: page_steps.combine_page,
    Step.JOIN: job_steps.join,
    Step.ANSWER_JOB: job_steps.answer_job,
    Step.SCORE_PAGES: scoring.score_pages,
    Step.CLOSE_JOB: job_steps.close_job,
    Step.MATCH_PAGES: similar.match_pages,
    Step.SEARCH_PAGES: similar.search_pages,
    Step.RANK_MATCHES: similar.rank_matches,
    Step.SEARCH_PASSAGES: find.search_passages,
    Step.RANK_PLACES: find.rank_places,
    Step.LINK_GROUPS: hands.link_groups,
    Step.CUT_BLOCKS: hands.cut_blocks,
    Step.JOIN_GROUPS: hands.join_groups,
    Step.MERGE_BLOCKS: hands.merge_blocks,
    Step.STORE_HANDS: group.store_hands,
    Step.LIST_MEMBERS: group.list_members,
    Step.CHECK_REFERENCES: audit.check_references,
    Step.LIST_FINDINGS: audit.list_findings,
    Step.SHARE_PASSAGES: passages.share_passages,
    Step.PLACE_PASSAGES: passages.place_passages,
    Step.LETTER_HANDS: passages.letter_hands,
    Step.LIST_PASSAGES: passages.list_passages,
}
_GIVING_UP: dict[str, Callable[[WorkerCache, Job, Task, str], Outcome]] = {
    Step.READ_SCAN: page_steps.fail_scan,
    Step.SIGN_PAGE: page_steps.fail_page,
    Step.DESCRIBE_BATCH: page_steps.fail_batch,
    Step.COMBINE_PAGE: page_steps.fail_page,
    Step.SCORE_PAGES: scoring.fail_scoring,
}
"""How a step's failure is kept to one page. The failure of any other step ends the job."""


class Executor:
    """Runs tasks by their ids. There is one in each worker process."""

    def __init__(self, stores: Stores) -> None:
        self._cache = WorkerCache(stores)
        self._catalogue = stores.catalogue

    def rest(self) -> None:
        """Close the scan that is kept open for its next page and, on Windows, the shards, so that they can go."""
        self._cache.close_scan()
        if sys.platform == "win32":
            self._cache.close_shards()

    def execute(self, task_id: int) -> list[ReadyTask]:
        """Run a task if it is still to be run, and return the tasks that this made ready.

        Raises `Unreachable` during an outage. The task is then ready again, at the latest when its lease lapses.
        """
        with self._catalogue.writing(durable=False) as connection:  # a lease does not outlast a power cut anyway
            task = tasks.claim(connection, task_id)
            if task is None:
                return []
            job = jobs.get(connection, task.job_id)
        try:
            with self._heartbeat(task):
                return self._run(job, task)
        except Unreachable:
            self._cache.close_scan()
            with suppress(Unreachable), self._catalogue.writing() as connection:
                tasks.release(connection, task)
            raise

    def _run(self, job: Job, task: Task) -> list[ReadyTask]:
        state: State = "crashed"
        began = time.monotonic()
        if task.attempts > MAX_ATTEMPTS:
            reason = f"The worker died or ran out of time on this {MAX_ATTEMPTS} times. It may need more memory."
        else:
            try:
                return self._do(job, task, began)
            except Unreachable:
                raise
            except SignatureLost as lost:
                log.warning("job=%s step=%s: a signature is damaged or gone, and is made again", job.id, task.step)
                return self._commit(task, job_steps.restart_job(self._cache, job, lost), began)
            except UnusableInput as error:
                state, reason = "failed", str(error)
            except MemoryError:
                reason = "The worker ran out of memory on this."
            except Exception as error:
                log.exception("job=%s step=%s subject=%s", job.id, task.step, task.subject)
                reason = f"A fault in whosehand, which we would like to hear of: {error!r}"
        log.info("job=%s step=%s subject=%s given up", job.id, task.step, task.subject)  # a reason may name a file
        self._cache.close_scan()
        return self._give_up(job, task, state, reason.replace("\0", "")[:_LONGEST_REASON], began)

    def _do(self, job: Job, task: Task, began: float) -> list[ReadyTask]:
        """Do a step and commit it. It is done again if its rows name a page that was removed before the commit."""
        step = partial(job_model.run_step, _STEPS[task.step], self._cache, job, task)
        for _ in range(MAX_ATTEMPTS - 1):
            with suppress(IntegrityError):
                return self._commit(task, step(), began)
        return self._commit(task, step(), began)

    def _give_up(self, job: Job, task: Task, state: State, reason: str, began: float) -> list[ReadyTask]:
        """End a task at the least cost that works: its page, else its job, else its job without the failed rows.

        Each time that giving up has ended the process, one way fewer is tried, so no task comes back for ever.
        """
        ways = [partial(job_steps.fail_job, job, state, reason)]
        if task.step in _GIVING_UP:
            ways.insert(0, partial(_GIVING_UP[task.step], self._cache, job, task, reason))
        for way in ways[max(task.attempts - MAX_ATTEMPTS - 1, 0) :]:
            try:
                return self._commit(task, way(), began)
            except Unreachable:
                raise
            except Exception:
                log.exception("job=%s step=%s subject=%s could not be given up", job.id, task.step, task.subject)
        return self._commit(task, job_steps.halt_job(job, reason), began)

    def _commit(self, task: Task, outcome: Outcome, began: float) -> list[ReadyTask]:
        with self._catalogue.writing() as connection:
            ready = _apply(connection, task, outcome) if tasks.lock_if_leased(connection, task) else []
            metrics.count_run(connection, task.step, time.monotonic() - began)
        return ready

    @contextmanager
    def _heartbeat(self, task: Task) -> Iterator[None]:
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(LEASE_SECONDS / 4):
                with suppress(Unreachable), self._catalogue.writing() as connection:
                    tasks.renew(connection, task)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def _apply(connection: Connection, task: Task, outcome: Outcome) -> list[ReadyTask]:
    for write in outcome.writes:
        write(connection)
    if outcome.children:
        return tasks.fan_out(connection, task, outcome.children, outcome.then, task.urgent and not outcome.bulk)
    return tasks.finish(connection, task, outcome.output, outcome.failure)
