"""The questions about labelled pages themselves: `evaluate` and `audit`. Neither enrols anything."""

from whosehand.catalogue import members
from whosehand.catalogue.references import Label
from whosehand.catalogue.results import Result
from whosehand.methods.protocol import Reference
from whosehand.methods.registry import method_for
from whosehand.pipeline.answers.roll import Roll
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.workbench import Workbench
from whosehand.records.entries import Entry
from whosehand.records.rows import Finding


def evaluate(bench: Workbench, roll: Roll) -> Outcome:
    """A scan that is given twice counts once: it would only find itself."""
    from whosehand.evaluation import figures

    fit, refusals = roll.labelled(roll.asked)
    documents_given = any(entry.document for entry in fit.values())
    pages = _references(bench, roll, fit)
    rows = figures.evaluate(method_for(roll.job.options), pages, documents_given=documents_given)
    if roll.job.options.method == "strokes":
        from whosehand.methods.strokes.collection import Collection

        collection = Collection([page.signature for page in pages])
        rows += figures.retrieval(
            [page.writer for page in pages], lambda index: collection.neighbours([index], len(pages) - 1)[0][0]
        )
    return roll.close(map(Result, rows), unused=list(filter(None, refusals)))


def audit(bench: Workbench, roll: Roll) -> Outcome:
    from whosehand.methods.strokes import questions

    fit, refusals = roll.labelled(roll.asked)
    keys, entries = list(fit), list(fit.values())
    found = _duplicates(bench, roll)
    for doubt in questions.audit(_references(bench, roll, fit)) if fit else ():
        page = entries[doubt.index]
        row = Finding(kind=doubt.kind, id=page.names["id"], writer=page.writer, statement=doubt.statement)
        if doubt.other is not None:
            other = entries[doubt.other]
            row = row.model_copy(update={"other_id": other.id, "other_writer": other.writer})
        found.append(Result(row, keys[doubt.index], None if doubt.other is None else keys[doubt.other]))
    return roll.close(found, unused=list(filter(None, refusals)))


def _references(bench: Workbench, roll: Roll, fit: dict[str, Entry]) -> list[Reference]:
    labels = [Label(entry.writer or "", entry.document or key, key) for key, entry in fit.items()]
    return bench.references(method_for(roll.job.options), labels)


def _duplicates(bench: Workbench, roll: Roll) -> list[Result]:
    """The very same bytes under more than one name."""
    writers = {(key, member.entry.id): member.entry.writer for member, key in roll.signed}
    first = {key: member.entry for member, key in reversed(roll.signed)}
    with bench.catalogue.reading() as connection:
        names = members.names_of(connection, first)
    return [
        Result(
            Finding(
                kind="duplicate",
                id=entry.names["id"],
                writer=entry.writer,
                other_id=name,
                other_writer=writers.get((key, name)),
                statement="These are the same scan, byte for byte.",
            ),
            key,
        )
        for key, entry in reversed(first.items())
        for name in sorted(names[key] - {entry.names["id"]})
    ]
