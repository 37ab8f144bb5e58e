"""`changes`: where, in an ordered volume, does the hand change?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whosehand.questions import PAGE_COLUMNS, PASSAGES, PageSet, Question

if TYPE_CHECKING:
    from whosehand.catalogue.members import Member
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Divide the pages into runs of one main hand. Blank and failed pages neither start a run nor end one."""
    from whosehand.catalogue.results import Result
    from whosehand.methods.strokes import questions
    from whosehand.pipeline.page_passages import passages_of
    from whosehand.records.rows import Change, lettered_hand

    pages = [page[:2] for page in passages_of(cache, job_pages.version, [key for _, key in job_pages.signed])]
    found, in_run = questions.runs_by_passages([[each.signature for each in page] for page in pages])
    pages = [page[::-1] if is_second else page for page, is_second in zip(pages, in_run, strict=True)]
    within = questions.changes_within_pages([[each.signature for each in page] for page in pages], found.hands)
    hands, places = found.hands.tolist(), iter(range(len(pages)))

    def change(member: Member) -> Iterator[Result]:
        at = next(places)
        is_change = hands[at] != hands[max(at - 1, 0)]
        row = Change(
            **member.names,
            hand=lettered_hand(hands[at]),
            change=is_change,
            confidence=round(float(found.confidences[at]), 3) if is_change else None,
            second_hand=pages[at][1].box if len(pages[at]) > 1 else None,
            change_at=pages[at][within[at][0]].box if at in within else None,
            shared_with=lettered_hand(within[at][1]) if at in within else None,
            key=member.key,
        )
        yield Result(row, member.key, verdict="change" if is_change else None)

    return job_pages.close(job_pages.each(change))


QUESTION = Question(
    kind="changes",
    title="Find changes of hand",
    help="Where, in this order of pages, does the hand change?",
    offer="Where in this volume does the hand change?",
    default_pages=PageSet.ALL,
    analyses=(PASSAGES,),
    answer=answer,
    columns=(*PAGE_COLUMNS, "hand", "change", "second_hand", "reason", "turned", "writer", "confidence", "change_at"),
    layout="volume",
)
