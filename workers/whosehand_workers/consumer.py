"""The part of a Celery worker that talks to Redis."""

import time

from celery.worker.consumer import Consumer

_EVENT_SECONDS = 1.0


class BatchingConsumer(Consumer):  # type: ignore[misc]
    """Tells Flower of tasks once a second. Three messages for each page would cost more than handing the page out."""

    _is_due_at = 0.0

    def on_send_event_buffered(self) -> None:
        if time.monotonic() >= self._is_due_at:  # not a flag: losing Redis can take the timer with it
            self._is_due_at = time.monotonic() + _EVENT_SECONDS
            self.timer.call_after(_EVENT_SECONDS, self._send_events)

    def _send_events(self) -> None:
        if self.event_dispatcher:
            self.event_dispatcher.flush()
