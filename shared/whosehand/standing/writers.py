"""Writers' names and authority addresses, once renamings and merges are applied.

The catalogue stores a writer by their id, which is the name under which they first came. So a renaming rewrites no
row and can be undone, and a former name still leads to its writer: a folder that bears it may be enrolled again.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

_ACCENTS_AND_SPACES = re.compile(r"[\u0300-\u036f\s\u200b\ufeff]")  # the marks of other scripts are often vowels
_STROKED = str.maketrans("øłđħı", "oldhi")


class Change(NamedTuple):
    """A decision on the writer with the id `writer`. Exactly one of the other fields is set."""

    writer: str
    name: str | None = None
    merged_into: str | None = None
    authority: str | None = None
    """Empty to take the address away."""


class WriterNames:
    """Translates between the ids that are stored and the names that people see and type."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self._merged_into: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._ids: dict[str, str] = {}
        self._borne: set[tuple[str, str]] = set()
        self._authorities: dict[str, str] = {}
        for change in changes:
            self._apply(change)

    def name(self, writer_id: str) -> str:
        """Return what a stored writer is called now."""
        head = self.head(writer_id)
        return self._names.get(head, head)

    def id(self, name: str) -> str:
        """Return the id to store for a name, be it a writer's present name, a former one, or new."""
        return self._ids.get(name, name)

    def head(self, writer_id: str) -> str:
        """Return the id that stands for a writer and all who were merged with them."""
        while writer_id in self._merged_into:
            writer_id = self._merged_into[writer_id]
        return writer_id

    def authority(self, name: str) -> str | None:
        """Return the address of a writer's record in an authority file."""
        return self._authorities.get(self.head(self.id(name))) or None

    def has_borne(self, writer_id: str, name: str) -> bool:
        """Tell whether a writer is or was called so, even if the name has since passed to another."""
        is_present = self.head(self.id(name)) == self.head(writer_id)
        return is_present or name == writer_id or (writer_id, name) in self._borne

    def has_own_name(self, writer_id: str) -> bool:
        """Tell whether a writer's name leads to them.

        Only undoing a renaming out of turn can make it lead to another.
        """
        return self.head(self.id(self.name(writer_id))) == self.head(writer_id)

    def ids(self) -> set[str]:
        """Return the ids of the writers who were renamed or merged."""
        return {*self._merged_into, *self._merged_into.values(), *self._names}

    def _apply(self, change: Change) -> None:
        head = self.head(change.writer)
        if change.name is not None:
            self._names[head], self._ids[change.name] = change.name, head
            self._borne.add((head, change.name))
        elif change.authority is not None:
            self._authorities[head] = change.authority
        elif change.merged_into is not None and (other := self.head(change.merged_into)) != head:
            self._merged_into[head] = other
            if not self._authorities.get(other) and head in self._authorities:
                self._authorities[other] = self._authorities[head]


def folded(name: str) -> str:
    """Return a name without case, accents or spaces. Two names that fold alike are probably one writer's."""
    return _ACCENTS_AND_SPACES.sub("", unicodedata.normalize("NFKD", name.casefold())).casefold().translate(_STROKED)
