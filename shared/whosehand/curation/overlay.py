"""Lays people's decisions over the machine's rows."""

from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands
from whosehand.records.decisions import Decision
from whosehand.records.rows import Attribution, Membership, Row

R = TypeVar("R", bound=Row)


def apply_decisions(connection: Connection, rows: Sequence[R]) -> list[R]:
    """The rows as they stand now."""
    on_pages = decisions.on_pages(connection, (row.key for row in rows if isinstance(row, Attribution) and row.key))
    hand_of = hands.of_pages(connection, [row.key for row in rows if isinstance(row, Membership) and row.key])

    def changes(row: Row) -> dict[str, object]:
        if isinstance(row, Attribution) and row.key in on_pages:
            return _attribution(row, on_pages[row.key])
        if isinstance(row, Membership) and row.key in hand_of:
            return dict(zip(("hand", "writer"), hand_of[row.key], strict=True))
        return {}

    return [row.model_copy(update=update) if (update := changes(row)) else row for row in rows]  # type: ignore[misc]


def _attribution(row: Attribution, standing: Sequence[Decision]) -> dict[str, object]:
    """The latest naming holds, unless that writer was rejected afterwards; a rejected writer is never given."""
    rejections: dict[str | None, Decision] = {}
    for decision in reversed(standing):
        if decision.action == "reject":
            rejections.setdefault(decision.writer, decision)
        elif decision.writer in rejections:
            return _by(rejections[decision.writer], None)
        else:
            return _by(decision, decision.writer)
    return _by(rejections[row.nearest], None) if row.nearest in rejections else {}


def _by(decision: Decision, writer: str | None) -> dict[str, object]:
    done = {"confirm": "Confirmed", "name": "Named", "reject": f"Rejected as {decision.writer}'s"}[decision.action]
    return {
        "verdict": "identified" if writer else "unknown",
        "writer": writer,
        "reason": f"{done} by {decision.person}.",
        "decided_by": "person",
        "person": decision.person,
        "date": decision.date,
    }
