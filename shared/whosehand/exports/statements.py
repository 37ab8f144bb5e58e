"""Says in a sentence or two what an exported row has found."""

import math

from whosehand.records.exported import (
    Exported,
    ExportedChange,
    ExportedMatch,
    ExportedMembership,
    ExportedPassage,
    ExportedPlace,
    ExportedStored,
)
from whosehand.records.rows import Attribution


def statement(row: Exported) -> str:
    """Word a row of any kind."""
    match row:
        case Attribution():
            hand = _hand(row.hand, row.hand_writer, row.hand_person) if row.hand else ""
            is_unasked = not row.job and row.decided_by == "machine"
            return f"{'' if is_unasked and hand else _attribution(row)} {hand}".strip()
        case ExportedMembership() | ExportedChange() if row.hand:
            said = _hand(row.hand, row.writer, row.person)
            if isinstance(row, ExportedChange):
                said += " The hand changes here." if row.change else ""
                if row.change_at:
                    said += " One hand takes over from another within the page."
                elif row.second_hand:
                    said += " Part of the page may be in another hand."
            return said
        case ExportedPassage() if row.passage:
            return f"Passage {row.passage}, in {row.hand}. {_attribution(row) if row.verdict else ''}".strip()
        case ExportedPlace() if row.rank:
            return f"Place number {row.rank} among those most like the sample."
        case ExportedMatch() if row.match_id:
            return f"Look-alike number {row.rank} is {row.match_id}."
        case ExportedStored(verdict="enrolled" | "added"):
            return f"The page was {row.verdict}. {row.reason}".strip()
    return f"There is no answer for this page. {row.reason}".strip()


def percent(confidence: float) -> str:
    """Write a probability as a whole percentage, rounded down."""
    return f"{math.floor(round(confidence * 100, 6))}%"


def _hand(hand: str, writer: str | None, person: str | None) -> str:
    return f"In {hand}, which {person or 'a person'} named as {writer}." if writer else f"In {hand}."


def _attribution(row: Attribution | ExportedPassage) -> str:
    if row.verdict == "failed":
        return f"The page could not be read. {row.reason}".strip()
    if row.verdict == "too_little_writing":
        return "There is too little writing to judge."
    answer = f"Written by {row.writer}" if row.verdict == "identified" else "Writer unknown"
    if row.is_reference:
        return f"{answer} ({'the page' if isinstance(row, Attribution) else 'it'} is a reference)."
    if row.decided_by == "person":
        return f"{answer} (decided by {row.person or 'a person'})."
    if row.verdict == "identified" and row.confidence is not None:
        return f"{answer} (decided by machine, confidence {percent(row.confidence)})."
    return f"{answer} (decided by machine)."
