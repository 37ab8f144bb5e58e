"""The runner of a deployment: it sends a job's first tasks, and the workers send the rest."""

import logging
import threading

from whosehand.catalogue.database import Catalogue
from whosehand.errors import Unreachable
from whosehand_workers.app import QUEUES
from whosehand_workers.dispatcher import Dispatcher
from whosehand_workers.queues import Queues

log = logging.getLogger(__name__)


class CeleryRunner:
    """Hands jobs to the Celery workers.

    Sends from a thread, so that no request waits for Redis. What it cannot send, the workers' sweep will.
    """

    def __init__(self, catalogue: Catalogue, queues: Queues) -> None:
        self._queues, self._dispatcher = queues, Dispatcher(catalogue, queues)
        self._wanted, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    def start(self, job_id: str) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        self._thread.join()
        self._queues.close()

    def _send(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            if self._closed:
                return
            try:
                for urgent in QUEUES:
                    self._dispatcher.fill(urgent)
            except Unreachable as error:
                log.warning("The workers will send this job's tasks once they can. %s", error)
