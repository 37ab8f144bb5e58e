"""What a Celery pool process does: one task per step, each a thin call of `Executor.execute`, and the sweep.

Celery imports this module by name in every such process. One that was spawned, as on macOS, inherits nothing else.
"""

import logging
import os
import signal
import threading
import time
from functools import cache
from pathlib import Path

from celery import current_app, shared_task, signals

from whosehand.buffers import keep_buffers
from whosehand.errors import Unreachable
from whosehand.pipeline.execute import Executor
from whosehand.pipeline.outcome import Step
from whosehand_workers import deployment
from whosehand_workers.dispatcher import Dispatcher
from whosehand_workers.queues import Queues
from whosehand_workers.settings import Settings

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 2.0
_OUTAGE_SECONDS = 2.0


class PoolWorker:
    """The connections of one pool process."""

    def __init__(self, settings: Settings) -> None:
        keep_buffers()
        self._stores = stores = deployment.connect(settings)
        self._queues = Queues(settings.redis_url)
        self._executor, self._dispatcher = Executor(stores), Dispatcher(stores.catalogue, self._queues)

    def execute(self, task_id: int, names: str) -> None:
        """The tasks that this one makes ready are sent before it ends, so that an urgent job keeps its worker."""
        began = time.monotonic()
        try:
            ready = self._executor.execute(task_id)
            log.info("%s seconds=%.3f", names, time.monotonic() - began)
            if any(task.urgent for task in ready):
                self._dispatcher.fill(urgent=True)
            self._dispatcher.fill(urgent=False)
        except Unreachable as error:
            log.warning("%s is held up: %s", names, error)
            time.sleep(_OUTAGE_SECONDS)

    def sweep(self, alive_file: str | None) -> None:
        while True:
            try:
                if self._queues.take_turn(_SWEEP_SECONDS):
                    self._dispatcher.sweep()
                if alive_file:
                    Path(alive_file).touch()
            except Unreachable as error:
                log.warning("The sweep is held up: %s", error)
            except Exception:
                log.exception("The sweep failed, and will be tried again.")
            time.sleep(_SWEEP_SECONDS)

    def follow_erasures(self) -> None:
        """Keep erased pages out of this machine's shards. It has a thread of its own, since it may wait for one."""
        while True:
            try:
                self._stores.erase_from_shards()
            except Unreachable as error:
                log.warning("Erasing from the shards is held up: %s", error)
            except Exception:
                log.exception("Erasing from the shards failed, and will be tried again.")
            time.sleep(_SWEEP_SECONDS)


@cache
def _this_process() -> PoolWorker:
    return PoolWorker(Settings.from_environment())


def _start(**_: object) -> None:
    try:
        threading.Thread(target=_this_process().sweep, args=[current_app.conf.alive_file], daemon=True).start()
        threading.Thread(target=_this_process().follow_erasures, daemon=True).start()
    except Exception:  # Celery would go on with a process that can do nothing
        log.exception("A worker process cannot start.")
        os.kill(os.getppid(), signal.SIGTERM)


def _register(step: Step) -> None:
    @shared_task(name=step.value, time_limit=step.seconds)  # type: ignore[untyped-decorator]
    def run_step(task: int, job: str, subject: str) -> None:
        _this_process().execute(task, f"job={job} step={step} subject={subject}")


def _log_to_stderr(**_: object) -> None:
    """Our own lines name the job and the page, so Celery's are kept for trouble."""
    logging.basicConfig(format="%(asctime)s %(levelname)s pid=%(process)d %(message)s")
    for package in ("whosehand", "whosehand_workers"):
        logging.getLogger(package).setLevel(logging.INFO)


signals.setup_logging.connect(_log_to_stderr)
signals.worker_process_init.connect(_start)
for _step in Step:
    _register(_step)
