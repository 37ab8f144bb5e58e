"""Decisions on writers themselves, and the check that keeps one writer from becoming two."""

from collections.abc import Iterable

from sqlalchemy import Connection

from whosehand.catalogue import decisions, standing, writers
from whosehand.curation.grouping import refresh
from whosehand.errors import Conflict, NotFound, UnusableInput, WhichWriter
from whosehand.records.decisions import Choice, Decision
from whosehand.records.inventory import Writer
from whosehand.standing.writers import Change, WriterNames, folded


def query_spellings(connection: Connection, typed: Iterable[str], but: str | None = None) -> None:
    """Raise `WhichWriter` for a new name that differs from another only in case, accents or spacing.

    The other may be a known writer's, unless that is the writer `but`, or one of those typed.
    """
    names = writers.names(connection)
    present = {names.name(names.id(name)) for name in typed}
    first: dict[str, str] = {}
    for name, alike in sorted(writers.spelt_like(connection, present).items()):
        twin = first.setdefault(folded(name), name)
        others = [other for other in dict.fromkeys([*alike, twin]) if other not in (name, but)]
        if others and name not in alike:
            raise WhichWriter(
                f'"{name}" differs from "{others[0]}" only in case, accents or spacing, so nothing was done. '
                "If they are one writer, spell them alike. If they are two, give `whosehand … --new-writer`.",
                *others,
            )


def decide_on_writer(connection: Connection, choice: Choice) -> Decision:
    """Store a renaming or an authority address."""
    names, writer = writers.names(connection), _known(connection, choice.writer or "")
    if choice.to is None:
        return decisions.add(connection, choice, Change(names.id(writer.writer), authority=choice.authority))
    if choice.to == writer.writer:
        raise UnusableInput(f"{writer.writer} already has that name.")
    if other := writers.get(connection, choice.to):
        _insist_on_leave_to_merge(choice, writer, other)
        change = Change(names.id(writer.writer), merged_into=names.id(other.writer))
    else:
        if not choice.new_writer:
            query_spellings(connection, [choice.to], but=writer.writer)
        change = Change(names.id(writer.writer), name=choice.to)
    decision = decisions.add(connection, choice.model_copy(update={"merge": other is not None}), change)
    _apply(connection, names, writers.names(connection), only_renamed=True)
    return decision


def undo_renaming(connection: Connection, decision: Decision, person: str) -> Decision:
    before = writers.names(connection)
    undone = decisions.undo(connection, decision.id, person)
    after = writers.names(connection)
    for writer_id in sorted(before.ids()):
        if before.has_own_name(writer_id) and not after.has_own_name(writer_id):
            raise Conflict(f"Another writer has since been given the name {after.name(writer_id)}. Undo that first.")
    _apply(connection, before, after, only_renamed=not decision.merge)
    return undone


def _known(connection: Connection, name: str) -> Writer:
    if (writer := writers.get(connection, name)) is None:
        names = writers.names(connection)
        near = [*writers.spelt_like(connection, [name])[name], *({names.name(names.id(name))} - {name})]
        hint = f"Did you mean {near[0]}?" if near else "`whosehand writers --all` lists them."
        raise NotFound(f"There is no writer called {name}. {hint}")
    return writer


def _insist_on_leave_to_merge(choice: Choice, writer: Writer, other: Writer) -> None:
    if not choice.merge:
        raise WhichWriter(
            f"There is already a writer called {other.writer}. To make them one, give `whosehand … --merge`.",
            other.writer,
        )
    if writer.authority and other.authority and writer.authority != other.authority:
        raise Conflict(
            f"{writer.writer} and {other.writer} have different authority addresses. Take the wrong one away first."
        )


def _apply(connection: Connection, before: WriterNames, after: WriterNames, *, only_renamed: bool) -> None:
    """Bring the catalogue into line with a decision on a writer.

    A merge may also bring a rejection to bear on the machine's writer, so every page with a decision is settled.
    """
    changed = {before.name(each) for each in before.ids() | after.ids() if before.name(each) != after.name(each)}
    keys = {*standing.named_as(connection, changed), *decisions.decided_pages(connection)}
    standing.settle(connection, keys, only_renamed=only_renamed)
    refresh(connection)
    writers.refresh(connection, changed)
    writers.refresh_volume_names(connection)
