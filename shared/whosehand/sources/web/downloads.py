"""Downloads over HTTP, with timeouts, further attempts and limits on size."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from whosehand import settings
from whosehand.certificates import certificate_fault, trusting_context
from whosehand.errors import PageFailed
from whosehand.reading.sniff import HEAD_BYTES, is_scan
from whosehand.records.entries import Entry
from whosehand.sources import limits
from whosehand.sources.files import spooled
from whosehand.sources.scan_source import EarlierDownload, Fetch, ScanSource
from whosehand.sources.web import download_log, pacing
from whosehand.sources.web.pacing import Host, NoAnswer

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

ATTEMPTS = 5
CONNECT_TIMEOUT, READ_TIMEOUT, DOWNLOAD_TIMEOUT = 10.0, 60.0, 1800.0

_REDIRECTS = 10
_BUSY = (408, 502, 503, 504)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Untrusted(NoAnswer):
    """The server's certificate is not to be trusted, on this or any later attempt."""


def is_web_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


class Web:
    """One HTTP client for all threads. Whatever goes wrong with a download raises `PageFailed`."""

    def __init__(self) -> None:
        import httpx

        self._client = httpx.Client(
            timeout=httpx.Timeout(READ_TIMEOUT, connect=CONNECT_TIMEOUT),
            headers={"User-Agent": "whosehand"},
            verify=trusting_context(),
        )
        self._hosts: dict[bytes, Host] = {}
        self._closed = threading.Event()
        self._conditions: dict[str, dict[str, str]] = {}
        """For each scan that is being fetched, the headers by which its server can be asked whether it has changed."""

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def as_scan(self, address: str, **fields: Any) -> ScanSource:
        """Describe the file at an address as a scan, with `fields` in its entry."""
        return self.logged(Entry(source=address, **fields), partial(self.download, address), may_change=True)

    def logged(self, entry: Entry, fetch: Fetch, *, may_change: bool) -> ScanSource:
        """Describe a scan whose download is noted, so that an archive that holds it need not have it fetched again.

        One that `may_change` counts as the same only after its server has said so, if that server can tell.
        """

        @contextmanager
        def fetch_and_note() -> Iterator[Path]:
            with fetch() as path:
                conditions = self._conditions.pop(entry.source, {})
                download_log.note(entry.source, path, conditions if may_change else {})
                yield path

        def earlier() -> EarlierDownload | None:
            noted = download_log.look_up(entry.source)
            if noted is None:
                return None
            return EarlierDownload(noted.checksum, partial(self._is_unchanged, entry.source, noted.conditions))

        return ScanSource(entry, None, fetch_and_note, earlier)

    def read(self, address: str) -> bytes:
        """Download an image's description, or another small file."""
        with self.download(address, limits.MAX_TEXT_BYTES) as path:
            return path.read_bytes()

    def read_unless_scan(self, address: str) -> bytes | None:
        """Download a manifest. If its first bytes show it to be a scan instead, break off and give none."""

        def take(response: "httpx.Response") -> bytes | None:
            data = bytearray()
            for chunk in _body(response):
                was_short = len(data) < HEAD_BYTES
                data += chunk
                if was_short and is_scan(bytes(data[:HEAD_BYTES])):
                    return None
                if len(data) > limits.MAX_TEXT_BYTES:
                    raise PageFailed(limits.too_large(limits.MAX_TEXT_BYTES))
            return bytes(data)

        return None if download_log.look_up(address) else self._get(address, take)

    @contextmanager
    def download(self, address: str, limit: int | None = None) -> Iterator[Path]:
        """Download to a temporary file, which lasts until the block ends."""
        most = limit or settings.MAX_SCAN_BYTES

        def take(response: "httpx.Response") -> Path:
            length = response.headers.get("Content-Length", "")
            if length.isdecimal() and int(length) > most:
                raise PageFailed(limits.too_large(most))
            path = files.enter_context(spooled(_body(response), most))
            stated = {asking: response.headers.get(name, "") for name, asking in _CONDITIONS.items()}
            self._conditions[address] = {name: value for name, value in stated.items() if value and value.isascii()}
            return path

        with ExitStack() as files:
            files.callback(self._conditions.pop, address, None)
            yield self._get(address, take)

    def _is_unchanged(self, address: str, conditions: Mapping[str, str]) -> bool:
        return not conditions or self._get(address, lambda response: response.status_code == 304, conditions)

    def _get(self, address: str, take: "Callable[[httpx.Response], T]", headers: Mapping[str, str] | None = None) -> T:
        """Follow an address to its final answer, and hand that to `take`."""
        import httpx

        for _ in range(_REDIRECTS):
            if not is_web_address(address):
                raise PageFailed(f"It leads to {address[:200]}, which is not an http or https address.")
            try:
                request = self._client.build_request("GET", address, headers=headers)
                host = self._hosts.setdefault(request.url.netloc, Host(request.url.host, self._closed))
                with host.slots:
                    answer = self._persist(host, request, take)
            except (httpx.InvalidURL, httpx.HTTPError, UnicodeError) as error:
                raise PageFailed(f"The request failed ({error}).") from error
            if not isinstance(answer, httpx.Request):
                return answer
            address = str(answer.url)
        raise PageFailed(f"The server redirects more than {_REDIRECTS} times.")

    def _persist(
        self, host: Host, request: "httpx.Request", take: "Callable[[httpx.Response], T]"
    ) -> "T | httpx.Request":
        """Ask until there is an answer or a redirect. Being told to slow down does not count as an attempt."""
        import httpx

        attempts, pause = 0, 0.0
        while attempts < ATTEMPTS:
            asked_at = host.take_turn(pause)
            try:
                with closing(self._client.send(request, stream=True)) as response:
                    retry_after = _retry_after(response.headers.get("Retry-After", ""))
                    if response.status_code == 429:
                        host.refused(asked_at, retry_after)
                        continue
                    if response.status_code not in _BUSY:
                        onward = response.next_request
                        if not onward or onward.url.netloc != request.url.netloc:  # else its limit may lie ahead
                            host.answered(asked_at)
                        return onward or take(response)
                    cause = f"HTTP {response.status_code}"
                    host.hold(retry_after)
            except httpx.TransportError as error:
                if fault := certificate_fault(error):
                    raise Untrusted(fault) from error
                cause = str(error) or type(error).__name__
            attempts, pause = attempts + 1, pacing.FIRST_WAIT * 2**attempts
        host.stayed_silent()
        raise NoAnswer(f"The server gave no answer in {ATTEMPTS} attempts ({cause}). Try again later.")


def _body(response: "httpx.Response") -> Iterator[bytes]:
    if response.status_code != 200:
        raise PageFailed(f"The server answered HTTP {response.status_code} ({response.reason_phrase}).")
    deadline = time.monotonic() + DOWNLOAD_TIMEOUT
    for chunk in response.iter_bytes():
        if time.monotonic() > deadline:
            raise NoAnswer(f"The download takes longer than the limit of {DOWNLOAD_TIMEOUT / 60:.0f} minutes.")
        yield chunk


def _retry_after(header: str) -> float:
    """Read the seconds that a `Retry-After` header asks for, as a number or as a date."""
    try:
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        date = parsedate_to_datetime(header)
    except ValueError:
        return 0.0
    return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
