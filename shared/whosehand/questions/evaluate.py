"""`evaluate`: how well does a method work on labelled pages? It enrols nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.methods.registry import DEFAULT_METHOD, method_for
from whosehand.questions import OutputFile, PageSet, Question

if TYPE_CHECKING:
    from pathlib import Path

    from whosehand.archive.common import BaseArchive
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.jobs import Job


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Measure each protocol. A scan that is given twice counts once: it would only find itself."""
    from whosehand.catalogue.results import Result
    from whosehand.evaluation import figures

    fit, refusals = job_pages.labelled(job_pages.asked)
    documents_given = any(entry.document for entry in fit.values())
    pages = cache.as_references(method_for(job_pages.job.options), fit)
    rows = figures.evaluate(method_for(job_pages.job.options), pages, documents_given=documents_given)
    if job_pages.job.options.method == DEFAULT_METHOD:  # the one that `similar` works with
        from whosehand.methods.strokes.collection import Collection

        collection = Collection([page.signature for page in pages])
        rows += figures.retrieval(
            [page.writer for page in pages], lambda index: collection.neighbours([index], len(pages) - 1)[0][0]
        )
    return job_pages.close(map(Result, rows), unused=list(filter(None, refusals)))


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
