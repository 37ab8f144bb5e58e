"""`passages`: which hands are on each page, where, and whose are they?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.questions import BOX_COLUMNS, NEW_WRITER, PAGE_COLUMNS, PASSAGES, PageSet, Question

if TYPE_CHECKING:
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Give each passage its hand and, if there are references, its verdict."""
    from whosehand.pipeline import passage_rows

    return passage_rows.answer(cache, job_pages)


_VERDICT = "verdict", "writer", "nearest", "confidence", "reason"

QUESTION = Question(
    kind="passages",
    title="Find the hands on each page",
    help="""Which hands are on each page, where, and whose are they?

    A page by one hand has one row. With KNOWN, or in an archive that has references, each passage gets a verdict.
    Without SCANS: all the archive's pages.
    """,
    offer="Which hands are on each page, even in a note?",
    default_pages=PageSet.ALL,
    draws_on=PageSet.REFERENCES,
    known="optional",
    enrols=True,
    takes_region=True,
    options=(NEW_WRITER,),
    analyses=(PASSAGES,),
    answer=answer,
    columns=(*PAGE_COLUMNS, "passage", *BOX_COLUMNS, "hand", *_VERDICT, "turned"),
    layout="passages",
)
