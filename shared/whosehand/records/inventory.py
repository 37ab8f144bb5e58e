"""What an archive holds, and what its upkeep reports."""

from datetime import datetime

from whosehand.records.base import Record
from whosehand.records.rows import PageRow


class Writer(Record):
    """Someone the user has named, and how many references they have."""

    writer: str
    references: int
    authority: str | None = None


class KnownPage(PageRow):
    """A reference."""

    writer: str
    key: str
    revision: str = ""
    """As in an attribution. A decision on the page may give it as `seen`."""


class Hand(Record):
    """A group of pages that look alike, and the writer's name that a person gave it."""

    hand: str
    writer: str | None
    pages: int
    revision: str = ""
    """Changes with the hand's writer. A decision on the hand may give it as `seen`."""


class Removed(PageRow):
    """A page that was erased. `reason` says so if its scan had to stay."""

    reason: str = ""
    key: str | None = None
    checksum: str | None = None


class Problem(Record):
    """A place where catalogue and store disagree, or something that tidying did or found."""

    problem: str
    subject: str
    advice: str
    is_fault: bool = True
    """False for a line that only informs."""


class Token(Record):
    """A right of access to the service. Its secret is stored only as a hash."""

    id: str
    name: str
    writable: bool
    created: datetime
    revoked: datetime | None = None


class Pruned(Record):
    """A model that is gone, and how many of its signatures were cleared."""

    model: str
    signatures: int
