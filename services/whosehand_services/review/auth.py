"""Who is asking. Every request needs a session, and every change a writable token and proof that it came from here."""

import hashlib
import hmac
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from flask import g, request
from werkzeug import Response
from werkzeug.exceptions import Forbidden

from whosehand.errors import NotAllowed, ReadOnly
from whosehand.settings import MAX_JOB_ENTRIES, MAX_SCAN_BYTES
from whosehand_services.access import SESSION_SECONDS, find_session

if TYPE_CHECKING:
    from whosehand.catalogue.sessions import Session

_OPEN = ("review.static", "review.leaflet.static", "review.layout.common_style")
_BEFORE_SIGNING_IN = ("review.sign_in.form", "review.sign_in.sign_in")
_SIGN_OUT = "review.sign_in.sign_out"
_MAX_FIELD_BYTES = 64 * 2**20  # the names and checksums of the files of one job


def admit_visitor() -> None:
    """Refuse a request without a session, or a change without a writable token and the form's proof."""
    if request.endpoint in _OPEN:
        return
    changes = request.method not in ("GET", "HEAD", "OPTIONS")
    if request.endpoint not in _BEFORE_SIGNING_IN:
        g.visitor = find_session(secret())
        if g.visitor is None:
            raise NotAllowed("You are no longer signed in. Sign in again.")
        if changes and request.endpoint != _SIGN_OUT:
            if not visitor().writable:
                raise ReadOnly("You signed in with a read-only token, which changes nothing.")
            request.max_content_length = MAX_SCAN_BYTES
            request.max_form_memory_size, request.max_form_parts = _MAX_FIELD_BYTES, MAX_JOB_ENTRIES
    if changes:
        given = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if not secret() or not hmac.compare_digest(given.encode(), csrf().encode()):
            raise Forbidden(
                "Nothing was saved: the form is out of date, or cookies are blocked. Go back and reload it."
            )


def visitor() -> "Session":
    """Give the session of this request."""
    return g.visitor


def secret() -> str:
    """Give what the cookie holds: a session's secret or, before signing in, one that only protects that form."""
    return g.get("secret") or request.cookies.get(_cookie(), "")


def csrf() -> str:
    """Compute the proof that a form came from one of these pages."""
    return hmac.new(secret().encode(), b"csrf", hashlib.sha256).hexdigest()


def holder() -> str:
    """Name this session in a way that gives nothing away, so that it can reserve pages of the queue."""
    return hmac.new(secret().encode(), b"queue", hashlib.sha256).hexdigest()


def remember(response: Response, new_secret: str) -> Response:
    """Set the cookie that holds a secret."""
    response.set_cookie(_cookie(), new_secret, SESSION_SECONDS, secure=_came_by_https(), httponly=True, samesite="Lax")
    return response


def on_this_site(address: str | None) -> str:
    """Give the address that a form asks to return to, if it is a path here; else the front page."""
    return address if address and re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"


def _came_by_https() -> bool:
    """Behind a proxy, only its headers or the browser's tell. A forged one would only shut its sender out."""
    forwarded = request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    standard = "proto=https" in request.headers.get("Forwarded", "").lower()
    return request.is_secure or forwarded or standard or (request.origin or "").startswith("https:")


def _cookie() -> str:
    """Name the cookie by the port. Browsers share cookies between ports, and one machine may serve several archives."""
    return f"whosehand-{urlsplit(request.host_url).port or ''}".rstrip("-")
