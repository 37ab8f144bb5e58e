"""An attribution as one flat row: our columns, then the user's."""

from collections.abc import Sequence

from whosehand.records.rows import Attribution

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
)


def header(own: Sequence[str]) -> list[str]:
    """List the names of all columns, each once, where `own` are the user's.

    Scripts rely on the names in `ANSWER`, so those never change and a user's `verdict` becomes `your_verdict`.
    Otherwise the user's name wins: beside their `date`, ours is `whosehand_date`.
    """
    taken = {*ANSWER, *PROVENANCE, *own}

    def renamed(name: str, prefix: str) -> str:
        while name in taken:
            name = prefix + name
        return name

    return [
        *ANSWER,
        *(renamed(name, "whosehand_") if name in own else name for name in PROVENANCE),
        *(renamed(name, "your_") if name in ANSWER else name for name in own),
    ]


def cells(row: Attribution, own: Sequence[str]) -> list[object]:
    """List the values of `row`, in the order of `header(own)`."""
    ours = dict(row, canvas=row.canvas.id if row.canvas else None, rejected="; ".join(row.rejected))
    return [*(ours[name] for name in (*ANSWER, *PROVENANCE)), *(row.columns.get(name) for name in own)]
