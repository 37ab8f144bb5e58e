"""An exported row as a flat one: our columns, then the user's."""

from collections.abc import Sequence
from functools import cache

from whosehand.questions import question_for
from whosehand.records.exported import EXPORTED_TYPES, Exported
from whosehand.records.rows import Kind

ANSWER = ("id", "source", "page", "verdict", "writer", "nearest", "confidence", "reason")
PROVENANCE = (
    "document",
    "region",
    "canvas",
    "checksum",
    "method",
    "model",
    "references",
    "date",
    "decided_by",
    "person",
    "job",
    "authority",
    "is_reference",
    "rejected",
    "decision_note",
    "outdated",
    "turned",
    "hand",
    "hand_writer",
    "hand_authority",
    "hand_person",
)


def header(own: Sequence[str], kind: Kind = "identify") -> list[str]:
    """List the names of all columns, each once, where `own` are the user's.

    Scripts rely on the names of the answer's columns, so those never change and a user's `verdict` becomes
    `your_verdict`. Otherwise the user's name wins: beside their `date`, ours is `whosehand_date`.
    """
    answer, provenance = _ours(kind)
    taken = {*answer, *provenance, *own}

    def renamed(name: str, prefix: str) -> str:
        while name in taken:
            name = prefix + name
        return name

    return [
        *answer,
        *(renamed(name, "whosehand_") if name in own else name for name in provenance),
        *(renamed(name, "your_") if name in answer else name for name in own),
    ]


def cells(row: Exported, own: Sequence[str], kind: Kind = "identify") -> list[object]:
    """List the values of `row`, in the order of `header(own, kind)`."""
    ours = dict(row, canvas=row.canvas.id if row.canvas else None, rejected="; ".join(getattr(row, "rejected", ())))
    return [*(ours[name] for names in _ours(kind) for name in names), *(row.columns.get(name) for name in own)]


@cache
def _ours(kind: Kind) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Name the columns of a kind's answer, and those of its provenance."""
    if kind == "identify":
        return ANSWER, PROVENANCE
    answer = tuple(name for name in question_for(kind).columns if name != "turned")
    return answer, tuple(
        name for name in PROVENANCE if name in EXPORTED_TYPES[kind].model_fields and name not in answer
    )
