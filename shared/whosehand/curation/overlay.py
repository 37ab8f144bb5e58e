"""Reads the machine's rows as they stand now: with present names, people's words, and what has become outdated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeVar, cast

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands, members, pages, reference_sets, references, standing, writers
from whosehand.curation import page_hands
from whosehand.records.rows import Attribution, Change, Membership, Passage, Row
from whosehand.standing.documents import laid_over_document
from whosehand.standing.pages import Standing, laid_over
from whosehand.standing.present_names import with_present_names
from whosehand.standing.writers import WriterNames

R = TypeVar("R", bound=Row)


def apply_decisions(connection: Connection, rows: Sequence[R]) -> list[R]:
    """Give stored rows as they stand now. Every row that a user sees passes through here, once."""
    attributions = iter(_attributions(connection, [row for row in rows if isinstance(row, Attribution)]))
    passages = iter(_passages(connection, [row for row in rows if isinstance(row, Passage)]))
    hand_of = hands.of_pages(connection, [row.key for row in rows if isinstance(row, Membership) and row.key])
    named = decisions.on_volume_pages(connection, [row.key for row in rows if isinstance(row, Change) and row.key])

    def now(row: Row) -> Row:
        if isinstance(row, Attribution):
            return next(attributions)
        if isinstance(row, Passage):
            return next(passages)
        if isinstance(row, Membership) and row.key in hand_of:
            return row.model_copy(update=dict(zip(("hand", "writer"), hand_of[row.key], strict=True)))
        if isinstance(row, Change) and row.hand and row.key in named:
            return row.model_copy(update={"writer": named[row.key].writer})
        return row

    return [cast(R, now(row)) for row in rows]


def by_people_alone(connection: Connection, keys: Iterable[str]) -> list[Attribution]:
    """Make rows for pages that the machine was never asked about, where a person has named or rejected a writer."""
    said = standing.of_pages(connection, list(keys))
    return never_asked(connection, [key for key, now in said.items() if now.word or now.rejections])


def never_asked(connection: Connection, keys: Iterable[str]) -> list[Attribution]:
    """Make rows for pages that `identify` was never asked about, with their hands and whatever people have said."""
    unasked = {"verdict": "unknown", "reason": "`identify` has given this page no answer of its own."}
    no_job = dict.fromkeys(("job", "method", "model", "references"), "")
    entries = pages.entries(connection, keys)
    dates = members.last_sent(connection, entries)
    blank = [
        Attribution.model_validate(
            entry.names
            | unasked
            | no_job
            | entry.model_dump(include={"checksum", "document", "region", "canvas", "columns"})
            | {"key": key, "date": datetime.fromtimestamp(int(dates.get(key, 0)), UTC)}
        )
        for key, entry in entries.items()
    ]
    return apply_decisions(connection, blank)


def _attributions(connection: Connection, stored: Sequence[Attribution]) -> list[Attribution]:
    if not stored:
        return []
    names = writers.names(connection)
    rows = [with_present_names(row, names) for row in stored]
    said = standing.of_pages(connection, {key for row in rows for key in row.page_keys}, names)
    hand_of = page_hands.of_any_kind(connection, said.keys())
    finished = []
    for row, is_outdated in zip(rows, _outdated(connection, rows, names), strict=True):
        now = laid_over_document(row, said) if row.pages else laid_over(row, said.get(row.key or "", Standing()))
        if is_outdated and now.decided_by == "machine":
            remark = (
                f"This answer rested on a reference of {row.nearest} that has since been withdrawn or changed. "
                f"`whosehand jobs rerun {row.job}` asks again."
            )
            now = now.model_copy(update={"outdated": True, "reason": f"{now.reason} {remark}".strip()})
        if now.writer and (authority := names.authority(now.writer)):
            now = now.model_copy(update={"authority": authority})
        if (hand := hand_of.get(row.key or "")) and all(hand_of.get(key) == hand for key in row.page_keys):
            now = now.model_copy(update=_hand_columns(hand, names))
        finished.append(now)
    return finished


def _passages(connection: Connection, stored: Sequence[Passage]) -> list[Passage]:
    """Lay people's words over passages, by the rules for attributions."""
    shared = (Passage.model_fields.keys() & Attribution.model_fields.keys()) - {"hand", "verdict", "date"}
    unsaid = {"method": "", "model": "", "date": datetime.fromtimestamp(0, UTC)}
    attributions = [
        Attribution.model_validate(
            {name: getattr(row, name) for name in shared} | unsaid | {"verdict": row.verdict or "unknown"}
        )
        for row in stored
    ]
    return [
        row.model_copy(
            update={name: getattr(now, name) for name in shared}
            | ({"verdict": now.verdict, "date": now.date} if now.decided_by == "person" else {})
        )
        for row, now in zip(stored, _attributions(connection, attributions), strict=True)
    ]


def _hand_columns(hand: page_hands.PageHand, names: WriterNames) -> dict[str, str | None]:
    return {
        "hand": hand.hand,
        "hand_writer": hand.writer,
        "hand_authority": names.authority(hand.writer) if hand.writer else None,
        "hand_person": hand.word.person if hand.word else None,
    }


def _outdated(connection: Connection, rows: Sequence[Attribution], names: WriterNames) -> list[bool]:
    """Tell for each row whether its nearest writer has lost a reference that the page was compared with."""
    best = references.writers_of(connection, {row.candidates[0].reference for row in rows if row.candidates})
    relabelled = references.relabelled(connection)
    lost: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
    for digest, label in reference_sets.labels_in(connection, {r.references for r in rows if r.candidates}, relabelled):
        if relabelled[label.key] != names.name(label.writer):
            lost[digest, names.name(label.writer)].add(label.key)
    return [
        bool(row.candidates)
        and (
            best.get(row.candidates[0].reference) != row.nearest
            or any(key not in row.page_keys for key in lost[row.references, row.nearest])
        )
        for row in rows
    ]
