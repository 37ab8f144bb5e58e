"""The runner for one machine: a thread per core, each feeding one child process.

One child per thread tells exactly which task a crash belongs to. `multiprocessing` pools cannot, and they make the
user's script guard its own top level.
"""

import threading
from collections import Counter
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from whosehand.catalogue import job_models, jobs, tasks
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.tasks import ReadyTask
from whosehand.errors import UsageError, WhosehandError
from whosehand.pipeline.pool_process import PoolProcess
from whosehand.settings import MAX_ATTEMPTS

_PAUSE_SECONDS = 1.0


class LocalRunner:
    """Runs the jobs that it was asked to start. A lock file per job keeps two runs from sharing one."""

    def __init__(self, folder: Path, catalogue: Catalogue, workers: int, *, durable: bool = True) -> None:
        self._folder, self._catalogue, self._workers = folder, catalogue, workers
        self._durable = durable
        self._changed = threading.Condition()
        self._jobs: dict[str, BaseFileLock] = {}
        self._busy: set[int] = set()
        self._deaths: Counter[int] = Counter()
        self._children: list[PoolProcess] = []
        self._threads: list[threading.Thread] = []
        self._trouble: Exception | None = None
        self._closed = threading.Event()

    def start(self, job_id: str) -> None:
        """Have a job's tasks run, and raise any error that has held it up since the last call."""
        if self._closed.is_set():
            raise UsageError("This archive has been closed. Open it again to run a job.")
        with self._changed:
            trouble, self._trouble = self._trouble, None
            if job_id not in self._jobs:
                self._adopt(job_id)
            elif trouble:
                raise trouble
            elif not self._busy:
                self._changed.notify_all()

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        for child in self._children:
            child.kill()
        for thread in self._threads:
            thread.join()
        for lock in self._jobs.values():
            lock.release()

    def _adopt(self, job_id: str) -> None:
        lock = FileLock(self._folder / "locks" / job_id, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return
        with self._catalogue.writing() as connection:
            tasks.take_over(connection, job_id)
            job_models.vacate(connection, job_id)
        self._jobs[job_id] = lock
        while len(self._threads) < self._workers:
            self._children.append(PoolProcess(self._folder, self._durable))
            self._threads.append(threading.Thread(target=self._work, args=(self._children[-1],), daemon=True))
            self._threads[-1].start()
        self._changed.notify_all()

    def _work(self, child: PoolProcess) -> None:
        has_worked = False
        while not self._closed.is_set():
            try:
                if task := self._take():
                    has_worked = True
                    self._run(child, task)
                elif has_worked and not self._jobs:
                    has_worked = False
                    child.rest()
            except Exception as error:  # whatever ended this thread would leave the job waiting for ever
                self._trouble = error
                self._closed.wait(_PAUSE_SECONDS)
        child.reap()

    def _take(self) -> ReadyTask | None:
        """Take the next task: that of an urgent job, else of the oldest. Without one, wait a while for a change."""
        with self._changed:
            free: list[ReadyTask] = []
            with self._catalogue.reading() as connection:
                for job_id in list(self._jobs):
                    ready = tasks.ready(connection, job_id, len(self._busy) + 1)
                    free += [task for task in ready if task.id not in self._busy]
                    if any(task.urgent for task in free):
                        break
                    if not ready:
                        self._release_or_recover(job_id, jobs.get(connection, job_id).state == "running")
            if not free:
                self._changed.wait(_PAUSE_SECONDS)
                return None
            task = min(free, key=lambda task: not task.urgent)
            self._busy.add(task.id)
            return task

    def _release_or_recover(self, job_id: str, running: bool) -> None:
        """Let go of a job that has ended, or free the task that an outage has left held in an idle one."""
        if not running:
            self._jobs.pop(job_id).release()
        elif not self._busy:
            with self._catalogue.writing() as connection:
                tasks.take_over(connection, job_id)

    def _run(self, child: PoolProcess, task: ReadyTask) -> None:
        try:
            if not child.run(task) and not self._closed.is_set():
                with self._catalogue.writing() as connection:
                    tasks.crashed(connection, task.id)
                self._deaths[task.id] += 1
                if self._deaths[task.id] > 2 * MAX_ATTEMPTS:  # it would have been given up, had a worker got that far
                    raise WhosehandError("The workers die before they can work. This machine may be short of memory.")
        finally:
            with self._changed:
                self._busy.discard(task.id)
                self._changed.notify_all()
