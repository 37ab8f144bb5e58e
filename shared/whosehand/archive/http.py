"""An archive behind a service, over HTTP."""

import logging
import uuid
from collections.abc import Collection, Iterable
from ipaddress import ip_address
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote

import httpx
import tenacity
from pydantic import ValidationError

from whosehand import errors, settings
from whosehand.archive.common import BaseArchive
from whosehand.certificates import certificate_fault, trusting_context
from whosehand.errors import NotAllowed, Unreachable, UsageError
from whosehand.records.base import Record
from whosehand.records.decisions import Choice, Decision
from whosehand.records.entries import Entry, LeftOut
from whosehand.records.exported import Format
from whosehand.records.http_bodies import (
    CheckRequest,
    Checksums,
    JobPruning,
    Listing,
    ProblemDetails,
    RemovalRequest,
    Rows,
    StoredScan,
    UndoRequest,
)
from whosehand.records.inventory import Hand, KnownPage, Problem, Pruned, Removed, Writer
from whosehand.records.jobs import Job, Request
from whosehand.records.lookup import ArchivedPage, RowFilter
from whosehand.records.rows import ROW_TYPES, Attribution, Kind, Row
from whosehand.settings import MAX_ROWS_PER_REQUEST

log = logging.getLogger(__name__)
R = TypeVar("R", bound=Record)

_FIRST_CONTACT_SECONDS = 3.0
_UNHURRIED = httpx.Timeout(None, connect=5.0)  # for what reads many scans or the whole catalogue
_CHECKSUM_BYTES, _ENVELOPE_BYTES = 80, 1000  # what sending adds to each entry, and to a request
_TRY_AGAIN = (408, 429, 502, 503, 504)


class _Unanswered(Unreachable):
    """A request that got no answer, and so may have been carried out."""


class _Untrusted(Unreachable):
    """The service's certificate is not trusted, and trying again would not change that."""


class Client(BaseArchive):
    """An archive behind a service, with the same verbs as `Archive`. Close it, or use it in a `with` block.

    Args:
        url: The service's address.
        token: The secret of one of its tokens.
        patience: For how many seconds each request is tried again once the service has answered, so that a batch
            outlasts a restart. An address that has never answered fails within seconds.

    Raises:
        UsageError: `url` is no HTTP address.
        NotAllowed: There is no token. A wrong one is refused at the first request.

    Example:
        with Client("http://127.0.0.1:8000", os.environ["WHOSEHAND_TOKEN"]) as archive:
            rows = archive.identify("scans")
    """

    def __init__(self, url: str, token: str | None, *, patience: float = 900.0) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise UsageError(f"{url} is not the address of a service. It looks like http://127.0.0.1:8000.")
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise NotAllowed("The service needs a token. Set WHOSEHAND_TOKEN to the one that it printed on starting.")
        self._url, self._patience, self._has_answered = url, patience, False
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(120.0, connect=5.0),
            verify=trusting_context(),
            trust_env=not _is_loopback(address.host),  # a proxy has no business with this machine's own token
        )

    def missing(self, checksums: Collection[str]) -> set[str]:
        return set(self._call(Checksums, "POST", "/scans/missing", Checksums(checksums=tuple(checksums))).checksums)

    def store(self, stream: BinaryIO, checksum: str, size: int) -> None:
        self._call(StoredScan, "PUT", f"/scans/{checksum}", stream, headers={"Content-Length": str(size)})

    def start(self, request: Request, key: str | None = None) -> Job:
        return self._call(Job, "POST", "/jobs", request, headers={"Idempotency-Key": quote(key or uuid.uuid4().hex)})

    def job(self, job_id: str) -> Job:
        return self._call(Job, "GET", _job_path(job_id))

    def jobs(self, limit: int = 50, before: str | None = None, kind: Kind | None = None) -> list[Job]:
        return self._call(Listing[Job], "GET", "/jobs", params=_given(limit=limit, before=before, kind=kind)).items

    def rows_after(
        self, job_id: str, position: int = -1, limit: int = MAX_ROWS_PER_REQUEST
    ) -> tuple[list[Row], int | None]:
        rows = self._call(Rows[Any], "GET", f"{_job_path(job_id)}/rows", params={"after": position, "limit": limit})
        return [ROW_TYPES[rows.kind].model_validate(row) for row in rows.items], rows.next

    def cancel(self, job_id: str) -> Job:
        return self._call(Job, "POST", f"{_job_path(job_id)}/cancel")

    def retry(self, job_id: str) -> Job:
        return self._call(Job, "POST", f"{_job_path(job_id)}/retry")

    def rerun(self, job_id: str) -> Job:
        return self._call(Job, "POST", f"{_job_path(job_id)}/rerun")

    def standing_attributions(self, wanted: RowFilter, job_id: str | None = None) -> list[Attribution]:
        asked = _given(job=job_id, **wanted.model_dump(mode="json"))
        return self._call(Listing[Attribution], "GET", "/attributions", params=asked, timeout=_UNHURRIED).items

    def lookup(self, name: str) -> ArchivedPage:
        return self._call(ArchivedPage, "GET", "/page", params={"name": name})

    def write_export(self, out: BinaryIO, format: Format, job_id: str | None, wanted: RowFilter) -> None:
        asked = _given(format=format, job=job_id, **wanted.model_dump(mode="json"))
        out.write(self._exchange("GET", "/export", params=asked, timeout=_UNHURRIED).content)

    def report(self, out: BinaryIO, job_id: str, page: str | None = None) -> None:
        path = f"{_job_path(job_id)}/report"
        out.write(self._exchange("GET", path, params=_given(page=page), timeout=_UNHURRIED).content)

    def writers(self, *, unenrolled: bool = False) -> list[Writer]:
        return self._call(Listing[Writer], "GET", "/writers", params={"unenrolled": unenrolled}).items

    def references(self, writer: str | None = None) -> list[KnownPage]:
        return self._call(Listing[KnownPage], "GET", "/references", params=_given(writer=writer)).items

    def hands(self, job_id: str | None = None) -> list[Hand]:
        return self._call(Listing[Hand], "GET", "/hands", params=_given(job=job_id)).items

    def decide(self, choice: Choice) -> Decision:
        return self._call(Decision, "POST", "/decisions", choice, once=True)

    def undo(self, decision_id: int, person: str) -> Decision:
        return self._call(Decision, "POST", f"/decisions/{decision_id}/undo", UndoRequest.checked(person=person))

    def decisions(self, limit: int = 50, before: int | None = None) -> list[Decision]:
        return self._call(Listing[Decision], "GET", "/decisions", params=_given(limit=limit, before=before)).items

    def remove(self, *names: str) -> list[Removed]:
        return self._call(Listing[Removed], "POST", "/removals", RemovalRequest.checked(names=names), once=True).items

    def check(self, *, deep: bool = False, tidy: bool = False) -> list[Problem]:
        return self._call(
            Listing[Problem], "POST", "/checks", CheckRequest(deep=deep, tidy=tidy), timeout=_UNHURRIED
        ).items

    def recover(self) -> Job:
        return self._call(Job, "POST", "/recoveries", once=True, timeout=_UNHURRIED)

    def prune(self) -> list[Pruned]:
        return self._call(Listing[Pruned], "POST", "/prunings", timeout=_UNHURRIED).items

    def prune_jobs(self, older_than: float = settings.KEPT_DAYS, *, dry_run: bool = False) -> list[Job]:
        body = JobPruning.checked(older_than=older_than, dry_run=dry_run)
        return self._call(Listing[Job], "POST", "/job-prunings", body, timeout=_UNHURRIED).items

    def close(self) -> None:
        self._http.close()

    def _check_room(self, entries: Iterable[Entry], left_out: Iterable[LeftOut]) -> None:
        size = _ENVELOPE_BYTES + sum(len(file.model_dump_json().encode()) + 1 for file in left_out)
        for fitting, entry in enumerate(entries):
            size += len(entry.model_dump_json(exclude_defaults=True).encode()) + _CHECKSUM_BYTES
            if size > settings.MAX_JSON_BYTES:
                raise errors.TooLarge(
                    f"The names and columns of these scans are past the service's limit of "
                    f"{settings.MAX_JSON_BYTES // 2**20} MiB a job, so nothing was sent. The first {fitting:,} fit. "
                    "Send the list in parts, or with fewer columns."
                )

    def _call(self, answer: type[R], method: str, path: str, body: Record | BinaryIO | None = None, **more: Any) -> R:
        response = self._exchange(method, path, body, **more)
        try:
            return answer.model_validate_json(response.content)
        except ValidationError:
            raise self._foreign(response) from None

    def _exchange(
        self, method: str, path: str, body: Record | BinaryIO | None = None, once: bool = False, **more: Any
    ) -> httpx.Response:
        """Make one request, with back-off.

        One that may be made only `once` is not repeated if it might have arrived.
        """
        start = 0
        if isinstance(body, Record):
            more["content"] = body.model_dump_json(exclude_defaults=True)
            more["headers"] = {"Content-Type": "application/json", **more.get("headers", {})}
        elif body is not None:
            more["content"], start = body, body.tell()

        def attempt() -> httpx.Response:
            if body is not None and not isinstance(body, Record):
                body.seek(start)
            return self._request(method, path, **more)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: _is_passing(error, once)),
            stop=lambda state: (state.seconds_since_start or 0) > self._seconds_to_try(),
            wait=tenacity.wait_exponential(0.2, max=4) + tenacity.wait_random(0, 0.2),
            before_sleep=_warn,
            reraise=True,
        )(attempt)

    def _request(self, method: str, path: str, **more: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **more)
        except httpx.TransportError as error:
            if fault := certificate_fault(error):
                raise _Untrusted(f"The service at {self._url} cannot be used. {fault}") from error
            kind = Unreachable if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else _Unanswered
            raise kind(f"The service at {self._url} does not answer: {error}. Is it running?") from error
        if response.is_success:
            self._has_answered = True
            return response
        try:
            problem = ProblemDetails.model_validate_json(response.content)
        except ValidationError:
            raise self._foreign(response) from None
        raise errors.BY_TYPE.get(problem.type, errors.WhosehandError)(problem.detail)

    def _foreign(self, response: httpx.Response) -> errors.WhosehandError:
        """Make the error for an answer that is not the service's own, such as a proxy's."""
        said = f"{self._url} answered {response.status_code} {response.reason_phrase}"
        if response.status_code == errors.TooLarge.status:
            return errors.TooLarge(f"{said}. A proxy before the service limits the size of requests.")
        if response.status_code in _TRY_AGAIN:
            return _Unanswered(f"{said}.")
        return NotAllowed(f"{said}, and not as this release of whosehand would. Check the address.")

    def _seconds_to_try(self) -> float:
        if self._http.is_closed:
            return 0.0
        return self._patience if self._has_answered else min(self._patience, _FIRST_CONTACT_SECONDS)


def _is_passing(error: BaseException, once: bool) -> bool:
    is_final = isinstance(error, _Untrusted) or (once and isinstance(error, _Unanswered))
    return isinstance(error, Unreachable) and not is_final


def _warn(state: tenacity.RetryCallState) -> None:
    if state.attempt_number == 6 and state.outcome:
        log.warning("%s Trying again.", state.outcome.exception())


def _job_path(job_id: str) -> str:
    if not (job_id.isascii() and job_id.isalnum()):
        raise errors.NotFound(f"There is no job {job_id}. `whosehand jobs` lists them.")
    return f"/jobs/{job_id}"


def _given(**values: str | int | None) -> dict[str, str | int]:
    return {name: value for name, value in values.items() if value is not None}


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
