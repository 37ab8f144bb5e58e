"""A Celery worker: one task per step, each a thin call of `Executor.execute`, and the sweep.

The main process only passes messages on. It opens no catalogue connection, since it forks the processes that do.
"""

import logging
import os
import socket
import threading
import time
from pathlib import Path

from celery import signals
from kombu.transport.virtual import QoS

from whosehand.errors import Unreachable
from whosehand.pipeline.execute import Executor
from whosehand.pipeline.outcome import Step
from whosehand_workers import deployment
from whosehand_workers.app import create_app
from whosehand_workers.dispatcher import Dispatcher
from whosehand_workers.queues import Queues
from whosehand_workers.settings import Settings

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 2.0
_OUTAGE_SECONDS = 2.0


class Worker:
    """Made in the main process. Each pool process then opens its own connections."""

    def __init__(self, settings: Settings, alive_file: Path | None = None) -> None:
        self._settings, self._alive_file = settings, alive_file
        self._queues = Queues(settings.redis_url)
        self._app = create_app(settings.redis_url)
        for step in Step:
            self._register(step)

    def run(self, processes: int) -> int:
        """Work until told to stop, finishing the tasks in hand, and return an exit code."""
        deployment.prepare(self._settings)
        QoS.restore_at_shutdown = False  # else losing Redis leaves a dump of messages that the sweep sends anyway
        signals.setup_logging.connect(_log_to_stderr)
        signals.worker_process_init.connect(self._open)
        worker = self._app.Worker(
            hostname=f"worker-{os.getpid()}@{socket.gethostname()}",
            concurrency=processes,
            quiet=True,
            without_mingle=True,
            without_gossip=True,
        )
        worker.start()
        return worker.exitcode or 0

    def _register(self, step: Step) -> None:
        @self._app.task(name=step.value, time_limit=step.seconds, shared=False)  # type: ignore[untyped-decorator]
        def run_step(task: int, job: str, subject: str) -> None:
            self._execute(task, f"job={job} step={step} subject={subject}")

    def _open(self, **_: object) -> None:
        stores = deployment.connect(self._settings)
        self._executor, self._dispatcher = Executor(stores), Dispatcher(stores.catalogue, self._queues)
        threading.Thread(target=self._sweep, daemon=True).start()

    def _execute(self, task_id: int, names: str) -> None:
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

    def _sweep(self) -> None:
        while True:
            try:
                if self._queues.take_turn(_SWEEP_SECONDS):
                    self._dispatcher.sweep()
                if self._alive_file:
                    self._alive_file.touch()
            except Unreachable as error:
                log.warning("The sweep is held up: %s", error)
            except Exception:
                log.exception("The sweep failed, and will be tried again.")
            time.sleep(_SWEEP_SECONDS)


def _log_to_stderr(**_: object) -> None:
    """Our own lines name the job and the page, so Celery's are kept for trouble."""
    logging.basicConfig(format="%(asctime)s %(levelname)s pid=%(process)d %(message)s")
    for package in ("whosehand", "whosehand_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
