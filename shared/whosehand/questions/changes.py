"""`changes`: where, in an ordered volume, does the hand change?"""

from __future__ import annotations

from collections.abc import Iterator
from string import ascii_uppercase
from typing import TYPE_CHECKING

from whosehand.questions import PAGE_COLUMNS, PageAnalysis, PageSet, Question

if TYPE_CHECKING:
    from whosehand.catalogue.members import Member
    from whosehand.methods.protocol import Arrays, Page
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.reading.picture import Picture


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Divide the pages into runs of one hand. Blank and failed pages neither start a run nor end one."""
    from whosehand.catalogue.results import Result
    from whosehand.methods.strokes import questions
    from whosehand.records.entries import Region
    from whosehand.records.rows import Change

    keys = [key for _, key in job_pages.signed]
    found = questions.runs(cache.signatures(job_pages.version, keys))
    labels = found.hands.tolist()
    letters = {label: _letters(index) for index, label in enumerate(dict.fromkeys(labels))}
    seconds = iter(cache.signatures(_SECOND_HAND.version(job_pages.version), keys))
    runs = zip(labels, [*labels[:1], *labels], found.confidences.tolist(), strict=False)

    def change(member: Member) -> Iterator[Result]:
        (label, before, confidence), second = next(runs), next(seconds)
        region = Region(**{name: value.tolist() for name, value in second.items()}) if second else None
        hand = f"Hand {letters[label]}"
        row = Change(**member.names, hand=hand, second_hand=region, key=member.key)
        if label != before:
            row = row.model_copy(update={"change": True, "confidence": round(confidence, 3)})
        yield Result(row, member.key, verdict="change" if row.change else None)

    return job_pages.close(job_pages.each(change))


def _find_second_hand(page: Page, picture: Picture) -> Arrays:
    """Give the numbers of the region that is in another hand, by field, or nothing if there is none."""
    import numpy as np

    from whosehand.methods.strokes.questions import second_hand

    if (box := second_hand(page)) is None:
        return {}
    return {name: np.array(value) for name, value in picture.region(box).model_dump(exclude_defaults=True).items()}


def _letters(index: int) -> str:
    """Letter a number: A to Z, then AA, AB and so on."""
    quotient, remainder = divmod(index, 26)
    return (_letters(quotient - 1) if quotient else "") + ascii_uppercase[remainder]


_SECOND_HAND = PageAnalysis("second-hand", 1, _find_second_hand)

QUESTION = Question(
    kind="changes",
    title="Find changes of hand",
    help="Where, in this order of pages, does the hand change?",
    offer="Where in this volume does the hand change?",
    default_pages=PageSet.ALL,
    analyses=(_SECOND_HAND,),
    answer=answer,
    columns=(*PAGE_COLUMNS, "hand", "change", "second_hand", "reason", "turned", "writer", "confidence"),
    layout="volume",
)
