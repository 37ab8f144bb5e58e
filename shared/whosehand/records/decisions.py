"""What a person decides about pages and hands."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from whosehand.records.base import Name, Record, Text

Action = Literal["confirm", "reject", "name", "merge", "split"]

_NEEDS = {
    "confirm": "one page",
    "reject": "one page",
    "name": "a writer, and one page or one hand",
    "merge": "two or more hands",
    "split": "the pages that leave their hand",
}


class Choice(Record):
    """A decision that is yet to be stored."""

    action: Action
    person: Name
    pages: tuple[Text, ...] = Field(default=(), max_length=10_000, description="Each by its id, source or key.")
    hands: tuple[Name, ...] = Field(default=(), max_length=1_000, description="A merge keeps the first one's name.")
    writer: Name | None = Field(default=None, description="confirm and reject take the nearest writer by default.")
    reference: bool = Field(default=False, description="Also make the confirmed or named page a reference.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        shape = len(self.pages), len(set(self.hands))
        complete = {
            "confirm": shape == (1, 0),
            "reject": shape == (1, 0),
            "name": shape in ((1, 0), (0, 1)) and self.writer is not None,
            "merge": shape[0] == 0 and shape[1] >= 2,
            "split": shape[0] >= 1,
        }
        if not complete[self.action]:
            raise ValueError(f"{self.action} takes {_NEEDS[self.action]}")
        if self.reference and (self.action not in ("confirm", "name") or not self.pages):
            raise ValueError("only a page that is confirmed or named can become a reference")
        return self


class Decision(Record):
    """A stored decision. Its `pages` are keys, and the one hand of a split is the new one."""

    id: int
    action: Action
    person: str
    date: datetime
    pages: tuple[str, ...] = ()
    hands: tuple[str, ...] = ()
    writer: str | None = None
    reference: bool = False
    undone: datetime | None = None
    undone_by: str | None = None
