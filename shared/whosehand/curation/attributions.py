"""What stands for every page of the archive, as one list for a catalogue."""

from natsort import natsorted
from sqlalchemy import Connection

from whosehand.catalogue import decisions, results
from whosehand.catalogue.database import chunks
from whosehand.curation.overlay import apply_decisions, by_people_alone
from whosehand.records.rows import Attribution

_NAMING = ("id", "source", "page", "document", "canvas", "columns")


def standing_attributions(connection: Connection) -> list[Attribution]:
    """List each page once for each name that it was asked about under, in the order of first asking.

    Every such row has the page's one latest answer, with people's words laid over it. The pages that people have
    decided on without asking the machine come last.
    """
    rows: list[Attribution] = []
    for chunk in chunks(last_under_each_name(connection), 1_000):
        latest = results.latest(connection, {row.key for row in chunk if row.key})
        rows += apply_decisions(connection, [_with_answer(row, latest.get(row.key or "")) for row in chunk])
    unasked = decisions.decided_pages(connection) - {row.key for row in rows}
    rows += natsorted(by_people_alone(connection, unasked), key=lambda row: (row.id, row.page, row.key))
    return rows


def last_under_each_name(connection: Connection) -> list[Attribution]:
    """List the last stored row for each page and name, in the order of first asking.

    A later row takes the place of an earlier one for the same page and name. A failure replaces no answer.
    """
    named: dict[tuple[object, ...], dict[str | None, Attribution]] = {}
    first_asked: dict[tuple[object, ...], int] = {}
    for rank, row in results.unreplaced(connection):
        kept = named.setdefault(name := results.asked_under(row), {})
        first_asked[name] = min(rank, first_asked.get(name, rank))
        if row.verdict != "failed":
            for source in [at for at, old in kept.items() if old.verdict == "failed" and _is_same_scan(row, old)]:
                del kept[source]
            kept.pop(row.source, None)
            kept["document" if row.pages else row.key] = row
        elif not any(old.verdict != "failed" and _is_same_scan(old, row) for old in kept.values()):
            kept[row.source] = row
    return [row for name in sorted(named, key=first_asked.__getitem__) for row in named[name].values()]


def _is_same_scan(old: Attribution, new: Attribution) -> bool:
    return old.checksum == new.checksum if new.checksum else old.source == new.source


def _with_answer(row: Attribution, latest: Attribution | None) -> Attribution:
    """Give a row the page's latest answer, under the row's own names.

    The answer for a whole document and that for one of its pages do not replace each other.
    """
    if latest is None or latest == row or row.is_document or latest.is_document:
        return row
    return latest.model_copy(update={name: getattr(row, name) for name in _NAMING})
