"""Keeps the queues filled from the catalogue, and makes good whatever they or the workers lose.

Any number of processes may do so at once, and none is needed for the others to go on. A task is marked as sent before
it is published, so a crash between the two looks like any other lost message.
"""

import logging

from whosehand.catalogue import outbox, tasks
from whosehand.catalogue.database import Catalogue
from whosehand_workers.app import QUEUES
from whosehand_workers.queues import Queues

log = logging.getLogger(__name__)

BATCH = 16
"""A queue with fewer messages than this gets this many more."""

_TRANSIT_SECONDS = 5.0  # from being marked as sent to being in the queue


class Dispatcher:
    """Sends ready tasks to the queues. Every call raises `Unreachable` while the catalogue or Redis is down."""

    def __init__(self, catalogue: Catalogue, queues: Queues) -> None:
        self._catalogue, self._queues = catalogue, queues

    def fill(self, urgent: bool) -> None:
        """Send a queue its next tasks, if it is running low."""
        while self._queues.length(urgent) < BATCH:
            with self._catalogue.reading() as connection:
                job_ids = outbox.next_jobs(connection, urgent, BATCH)
            if not job_ids:
                return
            with self._catalogue.writing() as connection:
                taken = outbox.take(connection, job_ids, urgent, BATCH)
            self._queues.send(taken)
            if len(taken) < BATCH:
                return

    def sweep(self) -> None:
        """Free the tasks of dead workers and of lost messages, and fill both queues."""
        with self._catalogue.writing() as connection:
            lapsed = tasks.free_lapsed(connection)
        for task in lapsed:
            log.warning("job=%s step=%s subject=%s: its worker has fallen silent", task.job_id, task.step, task.subject)
        for urgent in QUEUES:
            self._recover(urgent)
            self.fill(urgent)

    def _recover(self, urgent: bool) -> None:
        """Have lost messages sent again.

        A queue is first in, first out, so one of length n holds the last n tasks sent. Earlier ones are lost.
        """
        with self._catalogue.reading() as connection:
            sent = outbox.sent(connection, urgent)
        gone = sent[self._queues.length(urgent) :]
        if lost := [task.id for task in gone if task.age > _TRANSIT_SECONDS]:
            with self._catalogue.writing() as connection:
                outbox.unsend(connection, lost)
            log.info("queue=%s: sending %d tasks again that no worker has claimed", QUEUES[urgent], len(lost))
