"""Polite downloads: a few at a time from each host, with timeouts, and waiting when a server asks for it."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whosehand import settings
from whosehand.errors import PageFailed
from whosehand.records.entries import Entry
from whosehand.sources import limits
from whosehand.sources.files import spooled
from whosehand.sources.scan_source import ScanSource

if TYPE_CHECKING:
    import httpx

REQUESTS_PER_HOST = 2
ATTEMPTS = 5
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
CONNECT_TIMEOUT, READ_TIMEOUT, DOWNLOAD_TIMEOUT = 10.0, 60.0, 1800.0
SILENT_DOWNLOADS = 4
"""After this many downloads in a row got no answer, a host is not asked for `SILENT_PAUSE` seconds."""
SILENT_PAUSE = 60.0

_REDIRECTS = 10
_BUSY = (408, 429, 502, 503, 504)


class NoAnswer(PageFailed):
    """The server is down or busy, so another address on it would fare no better."""


def is_web_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


@dataclass
class _Host:
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(REQUESTS_PER_HOST))
    wait_until: float = 0.0
    silences: int = 0
    shunned_until: float = 0.0


class Web:
    """One HTTP client for all threads."""

    def __init__(self) -> None:
        import httpx

        self._client = httpx.Client(
            timeout=httpx.Timeout(READ_TIMEOUT, connect=CONNECT_TIMEOUT), headers={"User-Agent": "whosehand"}
        )
        self._hosts: dict[bytes, _Host] = {}
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def as_scan(self, address: str, **fields: Any) -> ScanSource:
        """The file at an address as a scan, with `fields` in its entry."""
        return ScanSource(Entry(source=address, **fields), None, partial(self.download, address))

    def read(self, address: str) -> bytes:
        """All the bytes of a manifest or an image's description."""
        with self.download(address, limits.MAX_TEXT_BYTES) as path:
            return path.read_bytes()

    @contextmanager
    def download(self, address: str, limit: int | None = None) -> Iterator[Path]:
        """A temporary file with the bytes at an address."""
        with ExitStack() as files:
            for _ in range(_REDIRECTS):
                answer = self._ask(address, limit or settings.MAX_SCAN_BYTES, files)
                if isinstance(answer, Path):
                    yield answer
                    return
                address = answer
        raise PageFailed(f"The server redirects more than {_REDIRECTS} times.")

    def _ask(self, address: str, limit: int, files: ExitStack) -> Path | str:
        """The file, or the address that the server points to."""
        import httpx

        if not is_web_address(address):
            raise PageFailed(f"It leads to {address[:200]}, which is not an http or https address.")
        try:
            host = self._hosts.setdefault(httpx.URL(address).netloc, _Host())
            with host.slots:
                return self._persist(host, address, limit, files)
        except (httpx.InvalidURL, httpx.HTTPError, UnicodeError) as error:
            raise PageFailed(f"The request failed ({error}).") from error

    def _persist(self, host: _Host, address: str, limit: int, files: ExitStack) -> Path | str:
        import httpx

        if time.monotonic() < host.shunned_until:
            raise NoAnswer("The server has stopped answering. Try again later.")
        pause = 0.0
        for attempt in range(ATTEMPTS):
            self._wait(host, time.monotonic() + pause)
            pause = FIRST_WAIT * 2**attempt
            try:
                with self._client.stream("GET", address) as response:
                    if response.status_code not in _BUSY:
                        answer = _answer(response, limit, files)
                        host.silences = 0
                        return answer
                    cause = f"HTTP {response.status_code}"
                    asked = _retry_after(response.headers.get("Retry-After", ""))
                    host.wait_until = max(host.wait_until, time.monotonic() + asked)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
        host.silences += 1
        if host.silences >= SILENT_DOWNLOADS:
            host.shunned_until = time.monotonic() + SILENT_PAUSE
        raise NoAnswer(f"The server gave no answer in {ATTEMPTS} attempts ({cause}). Try again later.")

    def _wait(self, host: _Host, until: float) -> None:
        while not self._closed.is_set():
            seconds = max(until, host.wait_until) - time.monotonic()
            if seconds <= 0:
                return
            if seconds > LONGEST_WAIT:
                raise NoAnswer(f"The server asks for a pause of {seconds / 60:.0f} minutes. Try again after that.")
            self._closed.wait(seconds)
        raise NoAnswer("The download was stopped.")


def _answer(response: "httpx.Response", limit: int, files: ExitStack) -> Path | str:
    if response.next_request:
        return str(response.next_request.url)
    if response.status_code != 200:
        raise PageFailed(f"The server answered HTTP {response.status_code} ({response.reason_phrase}).")
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limit:
        raise PageFailed(limits.too_large(limit))
    return files.enter_context(spooled(_body(response), limit))


def _body(response: "httpx.Response") -> Iterator[bytes]:
    deadline = time.monotonic() + DOWNLOAD_TIMEOUT
    for chunk in response.iter_bytes():
        if time.monotonic() > deadline:
            raise NoAnswer(f"The download takes longer than the limit of {DOWNLOAD_TIMEOUT / 60:.0f} minutes.")
        yield chunk


def _retry_after(header: str) -> float:
    """The seconds that a `Retry-After` header asks for, as a number or as a date."""
    try:
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        date = parsedate_to_datetime(header)
    except ValueError:
        return 0.0
    return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
