"""Writers, references, hands and people's decisions. References are added by an `enrol` job."""

from pydantic import Field

from whosehand.records.base import Record
from whosehand.records.decisions import Choice, Decision
from whosehand.records.http_bodies import Listing, UndoRequest
from whosehand.records.inventory import Hand, KnownPage, Writer
from whosehand.settings import MAX_ROWS_PER_REQUEST
from whosehand_services.access import archive
from whosehand_services.api.routing import Routes

routes = Routes()
_MAX_ID = 2**53


class WritersQuery(Record):
    unenrolled: bool = Field(default=False, description="Also those whom a page or a hand was only named for.")


class ReferencesQuery(Record):
    writer: str | None = None


class HandsQuery(Record):
    job: str | None = Field(default=None, description="A `changes` job, for the hands of its volume.")


class DecisionsQuery(Record):
    limit: int = Field(default=50, ge=1, le=MAX_ROWS_PER_REQUEST)
    before: int | None = Field(default=None, ge=1, le=_MAX_ID, description="The id of the last decision already seen.")


@routes("GET", "/writers")
def list_writers(query: WritersQuery) -> Listing[Writer]:
    """List the writers who have references."""
    return Listing[Writer](items=archive().writers(unenrolled=query.unenrolled))


@routes("GET", "/references")
def list_references(query: ReferencesQuery) -> Listing[KnownPage]:
    """List all references, or one writer's."""
    return Listing[KnownPage](items=archive().references(query.writer))


@routes("GET", "/hands")
def list_hands(query: HandsQuery) -> Listing[Hand]:
    """List the hands, largest first, or those of one volume as they first appear."""
    return Listing[Hand](items=archive().hands(query.job))


@routes("GET", "/decisions")
def list_decisions(query: DecisionsQuery) -> Listing[Decision]:
    """List decisions, newest first."""
    return Listing[Decision](items=archive().decisions(query.limit, query.before))


@routes("POST", "/decisions", status=201)
def decide(body: Choice) -> Decision:
    """Decide on a page, on hands or on a writer.

    With `seen`, a decision on a page or hand that has changed meanwhile is refused with 409.
    """
    return archive().decide(body)


@routes("POST", f"/decisions/<int(max={_MAX_ID}):decision_id>/undo")
def undo(decision_id: int, body: UndoRequest) -> Decision:
    """Set a decision aside. It stays on record."""
    return archive().undo(decision_id, body.person)
