"""Long lists, a part at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TypeVar

from flask import request

T = TypeVar("T")
_LAST_PART = 1_000_000


@dataclass
class Pagination:
    """The part of a list that the address asks for with `part`, counting from 1."""

    size: int
    total: int | None = None
    """The length of the list, where that is cheap to know."""
    more: bool = False
    usual: int = 1
    """The part to show if the address names none."""

    def __post_init__(self) -> None:
        self.last = None if self.total is None else max(1, ceil(self.total / self.size))
        self.number = min(max(1, request.args.get("part", self.usual, int)), self.last or _LAST_PART)

    @property
    def window(self) -> tuple[int, int]:
        """The limit and the offset to fetch with. One item beyond the part tells whether another follows."""
        return self.size + 1, (self.number - 1) * self.size

    def of(self, fetched: Sequence[T]) -> Sequence[T]:
        self.more = len(fetched) > self.size
        return fetched[: self.size]
