"""What stands for one page, once its enrolment and people's decisions are laid over the machine's answer."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from whosehand.records.decisions import Decision
from whosehand.records.rows import Attribution


@dataclass(frozen=True)
class Enrolment:
    """The label that `enrol` or `identify --known` last gave a page."""

    writer: str
    date: datetime
    after_decision: int
    """The archive's newest decision when the job was asked for. Those with higher ids outrank the label."""


@dataclass(frozen=True)
class Standing:
    """What people have said of a page, with the later word outranking the earlier."""

    word: Decision | Enrolment | None = None
    """The decision or enrolment that says who wrote it."""
    is_reference: bool = False
    rejections: Mapping[str, Decision] = field(default_factory=dict)
    """The writers who did not write it."""
    withdrawal: Decision | None = None
    """Set if an enrolment was withdrawn. Its label then counts only where nothing else names a writer."""
    decisions: tuple[Decision, ...] = ()
    """All that stand, oldest first, whether or not they have been outranked."""

    @property
    def writer(self) -> str | None:
        """Who wrote the page, by a person's word."""
        return self.word.writer if self.word else None

    @property
    def label(self) -> str | None:
        """The writer whose reference the page is."""
        return self.writer if self.is_reference else None

    @property
    def former_label(self) -> str | None:
        """The writer of a withdrawn enrolment, unless they were rejected afterwards."""
        return self.withdrawal.writer if self.withdrawal and self.withdrawal.writer not in self.rejections else None

    @property
    def revision(self) -> str:
        """A short text that changes whenever someone decides on the page or enrols it; empty if nobody has."""
        if not self.word and not self.decisions:
            return ""
        return revision_of(self.writer, self.is_reference, [decision.id for decision in self.decisions])

    def settles(self, nearest: str | None) -> bool:
        """Tell whether people have dealt with the machine's proposal of this writer, so that the page need not wait."""
        return self.word is not None or nearest in self.rejections


def revision_of(*state: object) -> str:
    """Return a digest of what a person saw, by which a decision on a stale view is recognised."""
    return hashlib.sha256(repr(state).encode()).hexdigest()[:12]


def standing_of(enrolment: Enrolment | None, decisions: Sequence[Decision]) -> Standing:
    """Apply a page's enrolment and decisions in the order in which people made them.

    Args:
        enrolment: The page's latest label, if it was ever enrolled.
        decisions: Those on the page that were not undone, oldest first.
    """
    events: list[Decision | Enrolment] = list(decisions)
    if enrolment:
        events.insert(sum(decision.id <= enrolment.after_decision for decision in decisions), enrolment)
    now = Standing(decisions=tuple(decisions))
    before_enrolment: Decision | Enrolment | None = None
    for event in events:
        others = {writer: decision for writer, decision in now.rejections.items() if writer != event.writer}
        if isinstance(event, Enrolment):
            before_enrolment = now.word
            now = replace(now, word=event, is_reference=True, rejections=others, withdrawal=None)
        elif event.action == "reject":
            now = replace(now, rejections={**others, event.writer or "": event})
            if now.writer == event.writer:
                now = replace(now, word=None, is_reference=False)
        elif event.action == "withdraw":
            if isinstance(now.word, Enrolment):
                label = event.model_copy(update={"writer": now.writer})
                is_rejected = before_enrolment and before_enrolment.writer in now.rejections
                now = replace(now, word=None if is_rejected else before_enrolment, withdrawal=label)
            now = replace(now, is_reference=False)
        else:
            is_reference = now.is_reference or event.reference
            now = replace(now, word=event, is_reference=is_reference, rejections=others, withdrawal=None)
    return now


def laid_over(row: Attribution, standing: Standing) -> Attribution:
    """Return the machine's row as it stands once people's words are applied."""
    if not standing.revision:
        return row
    said = _verdict(row, standing)
    ours = {"is_reference": standing.is_reference, "rejected": tuple(standing.rejections)}
    return row.model_copy(update=said | ours | {"revision": standing.revision})


def _verdict(row: Attribution, standing: Standing) -> dict[str, object]:
    word, rejection, withdrawal = standing.word, standing.rejections.get(row.nearest or ""), standing.withdrawal
    if word and standing.is_reference:  # its label is no estimate, so it has no confidence
        doubt = f" The machine would name {row.writer}." if row.writer not in (None, word.writer) else ""
        done = f"{_told(word)} " if isinstance(word, Decision) else ""
        return _by(word, word.writer, f"{done}This page is itself a reference.{doubt}") | {"confidence": None}
    if isinstance(word, Decision):
        return _by(word, word.writer, _told(word))
    named_by_machine = row.writer is not None and not rejection
    if withdrawal and standing.former_label and not named_by_machine:
        return _by(withdrawal, withdrawal.writer, _told(withdrawal))
    if not row.job:  # the machine was never asked
        rejection = next(reversed(list(standing.rejections.values())), None)
    if rejection:
        return _by(rejection, None, _told(rejection))
    remarks = [row.reason, *map(_told, standing.rejections.values())]
    return {"reason": " ".join(filter(None, remarks))}


def _told(decision: Decision) -> str:
    done = {
        "confirm": "Confirmed",
        "name": "Named",
        "reject": f"Rejected as {decision.writer}'s",
        "withdraw": f"Enrolled as {decision.writer}'s, and withdrawn as a reference",
    }
    return f"{done[decision.action]} by {decision.person}."


def _by(word: Decision | Enrolment, writer: str | None, reason: str) -> dict[str, object]:
    decision = word if isinstance(word, Decision) else None
    return {
        "verdict": "identified" if writer else "unknown",
        "writer": writer,
        "reason": reason,
        "decided_by": "person",
        "person": decision.person if decision else None,
        "decision_note": decision.note if decision else None,
        "date": word.date,
    }
