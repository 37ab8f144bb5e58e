"""`evaluate`: how well does a method work on labelled pages? It enrols nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.errors import UnusableInput
from whosehand.methods.registry import DEFAULT_METHOD, METHODS, method_for
from whosehand.questions import OutputFile, PageSet, Question

if TYPE_CHECKING:
    from pathlib import Path

    from whosehand.archive.common import BaseArchive
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.entries import Entry
    from whosehand.records.jobs import Job


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Measure each protocol. The same ink counts once, however often it is given: it would only find itself."""
    from whosehand.catalogue.results import Result
    from whosehand.evaluation import figures
    from whosehand.pipeline.documents import with_documents
    from whosehand.records.rows import Stored

    fit, refusals = job_pages.labelled(job_pages.asked)
    repeats = _repeats(cache, job_pages, fit)
    for key in repeats:
        reason = "The same page was given before it, whole or in part, so it counts once."
        refusals.append(Stored(**fit.pop(key).names, verdict="added", reason=reason, key=key))
    documents_given = any(entry.document for entry in fit.values())
    pages = cache.as_references(method_for(job_pages.job.options), fit)
    try:
        rows = figures.evaluate(method_for(job_pages.job.options), pages, documents_given=documents_given)
    except UnusableInput as error:
        copies = f" Copies of one page count once, and {len(repeats)} of those given are copies." if repeats else ""
        raise UnusableInput(f"{error}{copies}") from error
    if (spec := METHODS[job_pages.job.options.method]).pools_pages and not spec.per_document:
        method = method_for(job_pages.job.options)
        named = {member.key: member.entry for member in reversed(with_documents(job_pages.asked))}
        rows += figures.by_document(method, cache.as_references(method, {key: named[key] for key in fit}))
    if job_pages.job.options.method == DEFAULT_METHOD:  # the one that `similar` works with
        from whosehand.methods.strokes.collection import Collection

        collection = Collection([page.signature for page in pages])
        rows += figures.retrieval(
            [page.writer for page in pages], lambda index: collection.neighbours([index], len(pages) - 1)[0][0]
        )
    return job_pages.close(map(Result, rows), unused=list(filter(None, refusals)))


def _repeats(cache: WorkerCache, job_pages: JobPages, fit: dict[str, Entry]) -> list[str]:
    """Find the pages that show the ink of an earlier one."""
    from whosehand.matching.copies import SameInk
    from whosehand.methods.strokes.questions import later_copies

    earlier, repeats = SameInk(), set()
    by_writer: dict[str | None, list[str]] = {}
    for key, entry in fit.items():
        if earlier.with_page(entry):
            repeats.add(key)
        else:
            earlier.add(entry)
            by_writer.setdefault(entry.writer, []).append(key)
    if job_pages.job.options.method == DEFAULT_METHOD:
        for keys in by_writer.values():
            repeats.update(keys[index] for index in later_copies(cache.signatures(job_pages.version, keys)))
    return [key for key in fit if key in repeats]


def _draw_reliability(archive: BaseArchive, job: Job, path: Path) -> None:
    from whosehand.evaluation.plot import reliability_plot

    reliability_plot(archive.results(job), path)


QUESTION = Question(
    kind="evaluate",
    title="Evaluate",
    help="""How well does it work on my labelled pages?

    Without KNOWN: the archive's references.
    """,
    labelled=True,
    default_pages=PageSet.REFERENCES,
    any_method=True,
    answer=answer,
    columns=("protocol", "figure", "value", "low", "high", "pages"),
    output_file=OutputFile(
        "plot",
        "Draw how reliable the confidence is, as .png, .svg or .pdf.",
        _draw_reliability,
        (".png", ".svg", ".pdf"),
    ),
)
