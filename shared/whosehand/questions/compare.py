"""`compare`: did one writer write both pages?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.errors import UnusableInput
from whosehand.questions import Question

if TYPE_CHECKING:
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Give one row: the weight of the evidence, or why either page has none."""
    from whosehand.catalogue.results import Result
    from whosehand.methods.strokes import questions
    from whosehand.records.rows import Comparison

    if (count := len(job_pages.asked)) != 2:
        raise UnusableInput(f"compare takes two pages, and these scans hold {count}. Pick two in a list.")
    keys = [member.key for member in job_pages.asked]
    for verdict in ("failed", "too_little_writing"):
        for member in job_pages.asked:
            if (status := job_pages.status(member)).verdict == verdict:
                row = Comparison(verdict=verdict, statement=f"{member.entry.source}: {status.reason}")
                return job_pages.close([Result(row, *keys)])
    row = questions.compare(*cache.signatures(job_pages.version, [key for _, key in job_pages.signed]))
    return job_pages.close([Result(row, *keys)])


QUESTION = Question(
    kind="compare",
    title="Compare two pages",
    help="Did one writer write both pages?\n\nEach is a file, or the id of a stored page.",
    pair=True,
    answer=answer,
    columns=("verdict", "likelihood_ratio", "statement"),
    layout="comparison",
)
