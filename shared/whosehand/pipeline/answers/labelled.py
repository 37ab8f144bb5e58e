"""The questions about labelled pages themselves: `evaluate` and `audit`. Neither enrols anything."""

from whosehand.catalogue import members
from whosehand.catalogue.references import Label
from whosehand.catalogue.results import Result
from whosehand.methods.protocol import Reference
from whosehand.methods.registry import method_for
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.rows import Finding


def evaluate(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """A scan that is given twice counts once: it would only find itself."""
    from whosehand.evaluation import figures

    fit, refusals = job_pages.labelled(job_pages.asked)
    documents_given = any(entry.document for entry in fit.values())
    pages = _references(cache, job_pages, fit)
    rows = figures.evaluate(method_for(job_pages.job.options), pages, documents_given=documents_given)
    if job_pages.job.options.method == "strokes":
        from whosehand.methods.strokes.collection import Collection

        collection = Collection([page.signature for page in pages])
        rows += figures.retrieval(
            [page.writer for page in pages], lambda index: collection.neighbours([index], len(pages) - 1)[0][0]
        )
    return job_pages.close(map(Result, rows), unused=list(filter(None, refusals)))


def audit(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    from whosehand.methods.strokes import questions

    fit, refusals = job_pages.labelled(job_pages.asked)
    keys, entries = list(fit), list(fit.values())
    found = _duplicates(cache, job_pages)
    for doubt in questions.audit(_references(cache, job_pages, fit)) if fit else ():
        page = entries[doubt.index]
        row = Finding(kind=doubt.kind, id=page.names["id"], writer=page.writer, statement=doubt.statement)
        if doubt.other is not None:
            other = entries[doubt.other]
            row = row.model_copy(update={"other_id": other.id, "other_writer": other.writer})
        found.append(Result(row, keys[doubt.index], None if doubt.other is None else keys[doubt.other]))
    return job_pages.close(found, unused=list(filter(None, refusals)))


def _references(cache: WorkerCache, job_pages: JobPages, fit: dict[str, Entry]) -> list[Reference]:
    labels = [Label(entry.writer or "", entry.document or key, key) for key, entry in fit.items()]
    return cache.references(method_for(job_pages.job.options), labels)


def _duplicates(cache: WorkerCache, job_pages: JobPages) -> list[Result]:
    """The very same bytes under more than one name."""
    writers = {(key, member.entry.id): member.entry.writer for member, key in job_pages.signed}
    first = {key: member.entry for member, key in reversed(job_pages.signed)}
    with cache.catalogue.reading() as connection:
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
