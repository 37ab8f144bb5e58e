"""Scans in, under their content hash; pages out, for good."""

from flask import request
from werkzeug.exceptions import LengthRequired

from whosehand.archive.upload import check_size
from whosehand.records.http_bodies import CheckRequest, Checksums, Listing, RemovalRequest, StoredScan
from whosehand.records.inventory import Problem, Pruned, Removed
from whosehand.records.jobs import Job
from whosehand.settings import MAX_SCAN_BYTES
from whosehand_services.access import archive
from whosehand_services.api.routing import Routes
from whosehand_services.uploads import receive

routes = Routes()


@routes("POST", "/scans/missing")
def missing_scans(body: Checksums) -> Checksums:
    """Tell which of these scans are not stored yet, or must be sent again because their copies are damaged."""
    return Checksums(checksums=tuple(sorted(archive().missing(body.checksums))))


@routes("PUT", "/scans/<checksum>", upload=True)
def put_scan(checksum: str) -> StoredScan:
    """Store a scan under its SHA-256.

    The body streams to the store. The answer comes once it is stored and catalogued.
    """
    receipt = StoredScan.checked(checksum=checksum)
    size = _announced_size()  # before the stream is opened, which fixes its limit
    archive().store(request.stream, checksum, size)  # type: ignore[arg-type]
    return receipt


@routes("POST", "/scans", upload=True)
def post_scan() -> StoredScan:
    """Store a scan, and learn its SHA-256."""
    _announced_size()
    return StoredScan(checksum=receive(request.stream))


@routes("POST", "/removals")
def remove_pages(body: RemovalRequest) -> Listing[Removed]:
    """Erase pages, with all that was derived from them."""
    return Listing[Removed](items=archive().remove(*body.names))


@routes("POST", "/checks")
def check_store(body: CheckRequest) -> Listing[Problem]:
    """Audit the catalogue against the store."""
    return Listing[Problem](items=archive().check(deep=body.deep, tidy=body.tidy))


@routes("POST", "/recoveries", status=202)
def recover_scans() -> Job:
    """Start an add job on the scans in the store that no page or job names."""
    return archive().recover()


@routes("POST", "/prunings")
def prune_signatures() -> Listing[Pruned]:
    """Clear the signatures of models that are gone."""
    return Listing[Pruned](items=archive().prune())


def _announced_size() -> int:
    if request.content_length is None:
        raise LengthRequired("Send the scan with a Content-Length.")
    check_size(request.content_length)
    request.max_content_length = MAX_SCAN_BYTES
    return request.content_length
