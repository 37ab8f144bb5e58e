"""Keeps the requests to one host as few and as slow as that host wants them."""

import logging
import threading
import time
from collections import deque

from whosehand.errors import PageFailed

REQUESTS_PER_HOST = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
"""A host that asks for a longer pause is given up."""
REFUSALS = 12
"""A host that answers 429 this many times in a row is given up. The pauses between come to eight minutes."""
SILENT_DOWNLOADS = 4
"""After this many downloads in a row got no answer, a host is not asked for `SILENT_PAUSE` seconds."""
SILENT_PAUSE = 60.0

_DOUBLINGS = 8  # of the pause after a refusal
_QUICKENING = 0.99  # of the interval, with each answer, in case the limit was a passing one
_log = logging.getLogger(__name__)


class NoAnswer(PageFailed):
    """The server is down or busy, so another address on it would fare no better."""


class Host:
    """What has been learnt about one server. Every thread that asks it shares this."""

    def __init__(self, name: str, stopped: threading.Event) -> None:
        self.slots = threading.Semaphore(REQUESTS_PER_HOST)
        self._name, self._stopped = name, stopped
        self._lock = threading.Lock()
        self._next_request = 0.0
        self._interval = 0.0
        self._answers: deque[float] = deque(maxlen=100)
        """When the latest requests that it answered were made, since it last refused one."""
        self._refusals, self._first_refusal, self._last_refusal = 0, 0.0, 0.0
        self._silences = 0
        self._given_up_until, self._given_up_for = 0.0, ""

    def take_turn(self, pause: float) -> float:
        """Wait for `pause` seconds and until the host may be asked, and give the time. Raises `NoAnswer`."""
        earliest = time.monotonic() + pause
        while not self._stopped.is_set():
            with self._lock:
                now = time.monotonic()
                if now < self._given_up_until:
                    raise NoAnswer(self._given_up_for)
                seconds = max(earliest, self._next_request) - now
                if seconds <= 0:
                    self._next_request = now + self._interval
                    return now
            if seconds > LONGEST_WAIT:
                raise NoAnswer(f"The server asks for a pause of {seconds / 60:.0f} minutes. Try again after that.")
            self._stopped.wait(seconds)
        raise NoAnswer("The download was stopped.")

    def answered(self, asked_at: float) -> None:
        """Note an answer. The first after a refusal shows how long the earlier ones should have been spread over."""
        with self._lock:
            self._silences = 0
            if self._refusals and asked_at > self._last_refusal:
                spread = (asked_at - self._answers[0]) / len(self._answers) if self._answers else 0.0
                self._interval = min(spread, self._interval + asked_at - self._first_refusal, LONGEST_WAIT / 2)
                self._refusals = 0
                self._answers.clear()
                if self._interval:
                    pace = 60 / self._interval
                    _log.warning("%s limits its downloads. Going on at about %.1f a minute.", self._name, pace)
            self._answers.append(asked_at)
            self._interval *= _QUICKENING

    def refused(self, asked_at: float, retry_after: float) -> None:
        """Note a 429, and hold all requests back: for as long as the host asks, or else for longer each time."""
        with self._lock:
            now = time.monotonic()
            if asked_at >= self._last_refusal:  # or else it was under way already, and says nothing new
                if not self._refusals:
                    self._first_refusal = now
                    _log.warning("%s answers 'too many requests' (HTTP 429). Waiting, and slowing down.", self._name)
                self._refusals, self._last_refusal = self._refusals + 1, now
            pause = FIRST_WAIT * 2 ** min(max(self._refusals - 1, 0), _DOUBLINGS)
            self._next_request = max(self._next_request, now + max(pause, retry_after))
            if self._refusals >= REFUSALS:
                self._given_up_until = now + LONGEST_WAIT
                self._given_up_for = (
                    "The server keeps answering 'too many requests' (HTTP 429). Run the same command later: "
                    "pages that the archive holds are not fetched again."
                )

    def hold(self, seconds: float) -> None:
        """Hold all requests back, as a `Retry-After` header asks."""
        with self._lock:
            self._next_request = max(self._next_request, time.monotonic() + seconds)

    def stayed_silent(self) -> None:
        """Note a download that got no answer in any of its attempts."""
        with self._lock:
            self._silences += 1
            if self._silences >= SILENT_DOWNLOADS:
                self._given_up_until = time.monotonic() + SILENT_PAUSE
                self._given_up_for = "The server has stopped answering. Try again later."
