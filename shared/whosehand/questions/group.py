"""`group`: which pages share a hand?"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from whosehand.questions import PAGE_COLUMNS, PageSet, Question

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from whosehand.catalogue.members import Member
    from whosehand.catalogue.results import Result
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Group the job's pages together with those grouped before, so that new pages join the hands there are."""
    from whosehand.methods.strokes import questions

    in_order = list(dict.fromkeys([*(key for _, key in job_pages.signed), *job_pages.signed_others]))
    keys = sorted(in_order)
    labels = (
        dict(zip(keys, map(int, questions.group(cache.signatures(job_pages.version, keys))), strict=True))
        if keys
        else {}
    )
    closed = job_pages.close(job_pages.each(rows_of))
    storing = regrouping(cache, job_pages.version, {key: labels[key] for key in in_order})
    return replace(closed, writes=[storing, *closed.writes])


def rows_of(member: Member) -> list[Result]:
    """Give a page's row. Its hand is filled in whenever it is read."""
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Membership

    return [Result(Membership(**member.names, key=member.key), member.key)]


def regrouping(cache: WorkerCache, version: str, cluster_of: Mapping[str, int]) -> Callable[[Connection], None]:
    """Prepare the write that stores a grouping. A newcomer to a hand that people divided follows its look-alike."""
    from whosehand.curation.grouping import divided, regroup
    from whosehand.methods.strokes import questions

    look_alikes = dict[str, str]()
    with cache.catalogue.reading() as connection:
        contested = divided(connection, cluster_of)
    for new, placed in contested:
        nearest = questions.most_alike(cache.signatures(version, [*placed, *new]), len(placed))
        look_alikes |= {key: placed[index] for key, index in zip(new, nearest, strict=True)}
    return partial(regroup, cluster_of=cluster_of, look_alikes=look_alikes)


QUESTION = Question(
    kind="group",
    title="Group by hand",
    help="""Which pages share a hand?

    In an archive, hands keep their names as pages are added. Without SCANS: all its pages.
    """,
    offer="Which pages share a hand?",
    default_pages=PageSet.ALL,
    draws_on=PageSet.GROUPED,
    rows_stand_alone=True,
    answer=answer,
    columns=(*PAGE_COLUMNS, "hand", "writer", "reason", "turned"),
    layout="pages",
)
