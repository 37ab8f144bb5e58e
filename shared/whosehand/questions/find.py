"""`find`: where else does this hand write, if only a note?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.questions import BOX_COLUMNS, PAGE_COLUMNS, PASSAGES, PageSet, Question
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Rank the passages that are searched by their likeness to the sample."""
    from whosehand.pipeline import finding

    return finding.answer(cache, job_pages)


QUESTION = Question(
    kind="find",
    title="Find a hand",
    help="""Where else does this hand write, if only a note?

    SAMPLE is a scan, or a stored page's id; several pages count as one sample. Or give --writer in its place.
    Run `passages` on an archive first, or its short notes are not searched. The sample itself is left out.
    Scores rank the places: the first is not always in the same hand.
    """,
    offer="Where else in the archive does this hand write?",
    draws_on=PageSet.ALL,
    searches=True,
    takes_region=True,
    options=(
        OptionSpec("writer", str, "Take this enrolled writer's references as the sample."),
        OptionSpec("top", int, "How many places to give.  [default: 10]"),
    ),
    analyses=(PASSAGES,),
    answer=answer,
    columns=("rank", *PAGE_COLUMNS, *BOX_COLUMNS, "score"),
    layout="found_places",
    no_rows=("No places", "There is no other writing to search."),
)
