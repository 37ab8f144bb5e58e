"""What stands for each page: read through the rules of `whosehand.standing`, and kept in columns for lists.

Whatever changes a page's decisions, label or latest answer calls `settle`, under the lock `labels`. Nothing else
writes those columns.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, select, update

from whosehand.catalogue import decisions, reference_sets, results, writers
from whosehand.catalogue.database import chunks
from whosehand.catalogue.schema import hands, members, pages
from whosehand.catalogue.schema import results as result_rows
from whosehand.records.rows import Attribution
from whosehand.standing.documents import laid_over_document
from whosehand.standing.pages import Enrolment, Standing, laid_over, standing_of
from whosehand.standing.present_names import with_present_names
from whosehand.standing.writers import WriterNames

_SETTLED = ("writer", "named_as", "relabelled", "decided", "doubt", "label_part")


def of_pages(connection: Connection, keys: Collection[str], names: WriterNames | None = None) -> dict[str, Standing]:
    """Return what people have said of each of these pages, with writers under their present names."""
    names = names or writers.names(connection)
    decided = decisions.on_pages(connection, keys, names)
    labels = select(*pages.c["key", "enrolled_as", "enrolled_at", "enrolled_after"])
    enrolled = {
        key: Enrolment(names.name(writer), datetime.fromtimestamp(int(date), UTC), after)
        for chunk in chunks(keys)
        for key, writer, date, after in connection.execute(labels.where(pages.c.key.in_(chunk)))
        if writer is not None
    }
    return {key: standing_of(enrolled.get(key), decided.get(key, ())) for key in keys}


def of_page(connection: Connection, key: str) -> Standing:
    return of_pages(connection, [key])[key]


def settle(connection: Connection, keys: Iterable[str], *, only_renamed: bool = False) -> None:
    """Store whose reference each page is, whom people named for it, and whether and how badly it waits for them.

    Store also the verdict that now stands for each of its attributions.

    Args:
        only_renamed: A label that reads differently now is still the same writer's.
    """
    names, touched = writers.names(connection), set[str]()
    change = update(pages).where(pages.c.key == bindparam("page"))
    for chunk in chunks(sorted(set(keys))):
        standing, answers = of_pages(connection, chunk, names), results.latest(connection, chunk)
        changed, spoken_of = [], {key for key, said in standing.items() if said.revision}
        for old in connection.execute(select(*pages.c["key", *_SETTLED]).where(pages.c.key.in_(chunk))).all():
            now, answer = standing[old.key], answers.get(old.key)
            is_its_own = answer is not None and answer.key == old.key  # a document waits at its first page
            confidence = answer.confidence if answer and is_its_own else None
            new = (
                now.label,
                now.writer or now.former_label,
                old.relabelled or (old.writer not in (None, now.label) and not only_renamed),
                now.settles(names.name(answer.nearest) if answer and answer.nearest else None),
                None if confidence is None else 1 - abs(2 * confidence - 1),
                None if now.label is None else reference_sets.part_of(old.key),
            )
            spoken_of.update([old.key] if old.writer else [])
            if new != tuple(old)[1:]:
                changed.append({"page": old.key, **dict(zip(_SETTLED, new, strict=True))})
                touched.update(filter(None, {old.named_as} ^ {new[1]}))
        if changed:
            connection.execute(change, changed)
        _settle_verdicts(connection, standing, spoken_of, names)
    writers.refresh(connection, touched)


def _settle_verdicts(
    connection: Connection, standing: Mapping[str, Standing], spoken_of: Collection[str], names: WriterNames
) -> None:
    """Work out `stands_as` for these pages' attributions. A failed row stays among those that a retry answers.

    Args:
        spoken_of: The pages that have a person's word, or were references until now. Others' rows are rarely read.
    """
    rows = result_rows.c
    answers = (rows.job_id == members.c.job_id) & (rows.position == members.c.question)
    is_spoken_of = members.c.page_key.in_(spoken_of)
    found = select(*rows["job_id", "position", "stands_as", "record"]).join(members, answers).distinct()
    found = found.where(members.c.page_key.in_(standing), rows.stands_as.is_not(None), rows.verdict != "failed")
    stored = connection.execute(found.where(is_spoken_of | (rows.stands_as != rows.verdict))).all()
    attributions = [with_present_names(Attribution.model_validate_json(each.record), names) for each in stored]
    others = {key for row in attributions for key in row.page_keys} - standing.keys()
    said = {**standing, **of_pages(connection, others, names)}
    changed = []
    for old, row in zip(stored, attributions, strict=True):
        now = laid_over_document(row, said) if row.pages else laid_over(row, said.get(row.key or "", Standing()))
        if now.verdict != old.stands_as:
            changed.append({"job": old.job_id, "at": old.position, "stands_as": now.verdict})
    if changed:
        this = rows.job_id == bindparam("job"), rows.position == bindparam("at")
        connection.execute(update(result_rows).where(*this), changed)


def named_as(connection: Connection, names: Iterable[str]) -> list[str]:
    """Return the pages to which people have given one of these writers."""
    found = select(pages.c.key)
    return [key for chunk in chunks(names) for key in connection.scalars(found.where(pages.c.named_as.in_(chunk)))]


def rebuild(connection: Connection) -> None:
    """Work everything out again by this release's rules, after a migration."""
    spoken_of = pages.c.enrolled_as.is_not(None) | pages.c.answer_job.is_not(None)
    settle(
        connection, {*connection.scalars(select(pages.c.key).where(spoken_of)), *decisions.decided_pages(connection)}
    )
    writers.refresh(connection, filter(None, connection.scalars(select(hands.c.writer)).all()))
