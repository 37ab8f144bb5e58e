"""`similar`: which other pages look most alike?"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from whosehand.errors import UnusableInput
from whosehand.questions import PAGE_COLUMNS, PageSet, Question
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    from whosehand.catalogue.members import Member
    from whosehand.catalogue.results import Result
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.entries import Entry
    from whosehand.records.jobs import Job

_MAX_MATCHES = 2_000_000
SPARE = 8  # matches asked for beyond `top`, to stand in for those that are the same ink


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Find each page's nearest neighbours. The collection is sorted by key, so that a worker can reuse it."""
    from whosehand.methods.strokes.collection import Collection

    options, names = job_pages.job.options, {key for _, key in job_pages.signed}
    keys = sorted([*names, *job_pages.signed_others])
    check_size(len(job_pages.signed), min(options.top, len(keys)))
    found: dict[str, list[tuple[str, float]]] = {key: [] for key in names}
    if names and len(keys) > 1:
        name = "collection", job_pages.version, hashlib.sha256("".join(keys).encode()).digest()
        collection = cache.prepared(name, lambda: Collection(cache.signatures(job_pages.version, keys)))
        asked = [index for index, key in enumerate(keys) if key in names]
        indices, scores = collection.neighbours(asked, min(options.top + SPARE, len(keys) - 1), options.rerank)
        for index, others, theirs in zip(asked, indices, scores, strict=True):
            found[keys[index]] = [(keys[other], round(float(s), 4)) for other, s in zip(others, theirs, strict=True)]
    return job_pages.close(job_pages.each(matching(cache, job_pages.job, job_pages.asked, found)))


def check_size(pages: int, top: int) -> None:
    if pages * top > _MAX_MATCHES:
        raise UnusableInput(f"That would be more than {_MAX_MATCHES:,} matches. Lower --top, or ask about fewer pages.")


def matching(
    cache: WorkerCache, job: Job, named: Iterable[Member], found: Mapping[str, Sequence[tuple[str, float]]]
) -> Callable[[Member], Iterator[Result]]:
    """Make the function that gives a page's rows, from the keys and scores `found` for it.

    A match that is among the job's `named` pages is given under each name that it has there.
    """
    from whosehand.catalogue import pages
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Match

    names: dict[str | None, list[Member]] = {}
    for member in named:
        names.setdefault(member.key, []).append(member)
    with cache.catalogue.reading() as connection:
        stored = pages.entries(connection, {key for near in found.values() for key, _ in near if key not in names})

    def matches(member: Member) -> Iterator[Result]:
        own = member.key or ""
        near = [(own, twin.entry, 1.0) for twin in names[own] if twin != member]
        for key, score in found[own]:
            entries = [other.entry for other in names[key]] if key in names else [stored[key]] if key in stored else []
            near += [(key, entry, score) for entry in entries if not _contains(entry, member.entry)]
        if not near:
            yield Result(Match(**member.names, reason="There is no other page to compare it with."), own)
        for rank, (key, entry, score) in enumerate(near[: job.options.top], 1):
            match = {f"match_{column}": value for column, value in entry.names.items()}
            yield Result(Match(**member.names, rank=rank, score=score, **match), own, key)

    return matches


def _contains(one: Entry, other: Entry) -> bool:
    """Whether one is the whole of the page that the other lies on."""
    return (one.checksum, one.page) == (other.checksum, other.page) and None in (one.region, other.region)


QUESTION = Question(
    kind="similar",
    title="Find similar pages",
    help="""Which other pages look most alike?

    Matches come from SCANS and from the whole archive.
    """,
    offer="Which pages of the archive look most alike?",
    default_pages=PageSet.ALL,
    draws_on=PageSet.ALL,
    takes_region=True,
    options=(
        OptionSpec("top", int, "Matches for each page.  [default: 10]"),
        OptionSpec("rerank", bool, "Let a page's close neighbours speak for it.  [default: yes]"),
    ),
    rows_stand_alone=True,
    answer=answer,
    columns=(*PAGE_COLUMNS, "rank", "match_id", "match_source", "match_page", "score", "reason", "turned"),
    layout="matches",
)
