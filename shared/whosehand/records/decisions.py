"""What a person decides about pages, hands and writers."""

import re
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from whosehand.records.base import Name, Record, Text

Action = Literal["confirm", "reject", "name", "withdraw", "merge", "split", "rename", "authority"]

_NEEDS = {
    "confirm": "one page",
    "reject": "one page",
    "name": "a writer, and one page or one hand",
    "withdraw": "one page",
    "merge": "two or more hands",
    "split": "the pages that leave their hand",
    "rename": "a writer and the name to give them, and no page or hand",
    "authority": "a writer and an address, and no page or hand",
}
_ADDRESS = r"(https?://[^\s/<>\"]+/[^\s<>\"]+)?"


class Choice(Record):
    """A decision that is yet to be stored, such as `Choice(action="confirm", pages=["letter.jpg"], person="me")`."""

    action: Action
    person: Name
    pages: tuple[Text, ...] = Field(default=(), max_length=10_000, description="Each by its id, source or key.")
    hands: tuple[Name, ...] = Field(default=(), max_length=1_000, description="A merge keeps the first one's name.")
    passage: int | None = Field(default=None, ge=1, description="The passage of the page that is meant, by its number.")
    job: Name | None = Field(
        default=None,
        description="The `changes` job whose lettered hand is named, or the `passages` job that numbered the passage.",
    )
    writer: Name | None = Field(
        default=None, description="confirm and reject take the page's present writer by default, else its nearest."
    )
    reference: bool = Field(default=False, description="Also make the confirmed or named page a reference.")
    to: Name | None = Field(default=None, description="rename: the new name.")
    merge: bool = Field(default=False, description="rename: let the writer join one who already has that name.")
    authority: Text | None = Field(
        default=None, max_length=2_000, description="authority: an address at GND, VIAF or Wikidata; empty for none."
    )
    note: Text | None = Field(default=None, max_length=2_000, description="Why. Exports carry it.")
    new_writer: bool = Field(
        default=False, description="Take a name that differs from a known one only in case, accents or spacing."
    )
    seen: Text | None = Field(
        default=None,
        description="The `revision` of the row or hand that the person saw. If it has changed, nothing is stored.",
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        shape, has_writer = (len(self.pages), len(set(self.hands))), self.writer is not None
        complete = {
            "confirm": shape == (1, 0),
            "reject": shape == (1, 0),
            "name": shape in ((1, 0), (0, 1)) and has_writer,
            "withdraw": shape == (1, 0),
            "merge": shape[0] == 0 and shape[1] >= 2,
            "split": shape[0] >= 1,
            "rename": shape == (0, 0) and has_writer and self.to is not None,
            "authority": shape == (0, 0) and has_writer and self.authority is not None,
        }
        if not complete[self.action]:
            raise ValueError(f"{self.action} takes {_NEEDS[self.action]}")
        if self.passage and (shape != (1, 0) or self.action == "split"):
            raise ValueError("only confirm, reject, name and withdraw take a passage, with its page")
        if self.job is not None and not self.passage and (self.action != "name" or not self.hands):
            raise ValueError(
                "only the naming of a hand, or a passage, takes a job; to join a volume's hands, give them one name"
            )
        if self.reference and (self.action not in ("confirm", "name") or not self.pages):
            raise ValueError("only a page that is confirmed or named can become a reference")
        if (self.to is not None or self.merge) and self.action != "rename":
            raise ValueError("only rename takes a new name, or leave to merge")
        if self.authority is not None and self.action != "authority":
            raise ValueError("only the action authority takes an address")
        if not re.fullmatch(_ADDRESS, self.authority or ""):
            raise ValueError("give the whole address of the record, such as https://www.wikidata.org/entity/Q535")
        if self.seen is not None and self.action not in ("confirm", "reject", "name", "withdraw"):
            raise ValueError("only a decision on one page or one hand takes the revision that was seen")
        if self.seen is not None and not has_writer and self.action != "withdraw":
            raise ValueError("with the revision that was seen, give the writer too")
        return self


class Decision(Record):
    """A stored decision. Its `pages` are keys, and the one hand of a split is the new one."""

    id: int
    action: Action
    person: str
    date: datetime
    pages: tuple[str, ...] = ()
    hands: tuple[str, ...] = ()
    job: str | None = None
    """The `changes` job that lettered the hand, if it is a volume's."""
    writer: str | None = None
    """Under their present name, except in a renaming."""
    reference: bool = False
    undone: datetime | None = None
    undone_by: str | None = None
    to: str | None = None
    merge: bool = False
    authority: str | None = None
    note: str | None = None
    overrules: str | None = None
    """The writer whom an earlier decision or enrolment had given to the page or hand."""
