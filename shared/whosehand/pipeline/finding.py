"""Answers `find`: the stored passages that are most like a sample, without reading any scan."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from whosehand.catalogue import pages
from whosehand.catalogue.database import chunks
from whosehand.catalogue.results import Result
from whosehand.errors import UnusableInput
from whosehand.matching.copies import SameInk
from whosehand.methods.strokes.search import Search
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.page_passages import StoredPassage, passages_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.rows import Place, Stored, box_columns

_SPARE = 50  # passages kept beyond `top`, to stand in for those that show the same ink as the sample or each other

Hit = tuple[float, StoredPassage]


def answer(
    cache: WorkerCache,
    job_pages: JobPages,
    shortlist: Iterable[str] | None = None,
    look_further: Callable[[], Outcome] | None = None,
) -> Outcome:
    """Rank the passages of a shortlist of pages, or of the job's known ones, or else of all the archive's.

    Args:
        look_further: What to do instead if the shortlist gives too few places.
    """
    if not job_pages.signed:
        causes = (f" {member.names['id']}: {job_pages.status(member).reason}" for member in job_pages.asked)
        raise UnusableInput(f"The sample has no writing to search for. For instance{next(causes, ' it was removed.')}")
    sample = {key: member.entry for member, key in job_pages.signed}
    search, top = Search(cache.signatures(job_pages.version, list(sample))), job_pages.job.options.top
    given = [member for member in job_pages.own if member.known]
    named = {m.key: m.entry for m in reversed(given) if m.key and job_pages.status(m).verdict == "read"}
    keys = sorted(({*named, *job_pages.signed_others} if shortlist is None else set(shortlist)) - sample.keys())
    seen = SameInk(sample.values())
    most = top + _SPARE + len(sample)
    while True:
        hits = best_passages(cache, job_pages.version, search, keys, most)
        places = list(islice(_distinct(cache, search, hits, named, seen), top))
        if len(places) == top or len(hits) < most:
            break
        most *= 4
    if look_further and len(places) < top:
        return look_further()
    first = next(iter(sample)) if not job_pages.job.options.writer else None
    rows = [
        Result(
            Place(**entry.names | box_columns(hit.box), rank=rank, passage=hit.number, score=score, key=hit.key),
            hit.key,
            first,
        )
        for rank, (score, hit, entry) in enumerate(places, 1)
    ]
    unread = [(member, job_pages.status(member)) for member in job_pages.own]
    unused = [
        Stored(**member.names, verdict=status.verdict, reason=status.reason, key=member.key)
        for member, status in unread
        if status.verdict != "read" and (status.verdict == "failed") == member.known
    ]
    return job_pages.close(rows, unused=unused)


def best_passages(cache: WorkerCache, model: str, search: Search, keys: Sequence[str], most: int) -> list[Hit]:
    """Find the `most` passages of these pages with the highest scores, best first. Equal ones keep their order."""
    blocks = chunks(chain.from_iterable(passages_of(cache, model, keys)))
    scored = (
        (round(score, 4), passage)
        for block in blocks
        for score, passage in zip(search.scores([each.signature for each in block]).tolist(), block, strict=True)
    )
    return heapq.nlargest(most, scored, key=lambda hit: hit[0])


def _lies_in(sample: SameInk, place: Entry) -> bool:
    """Tell whether a place shows the sample's ink, whether or not the sample's region states the size of its page."""
    return bool(sample.with_page(place) & sample.with_page(_in_pixels(place)))


def _in_pixels(place: Entry) -> Entry:
    plain = place.region and place.region.model_copy(update={"page_width": None, "page_height": None})
    return place.model_copy(update={"region": plain})


def _distinct(
    cache: WorkerCache, search: Search, hits: Sequence[Hit], named: Mapping[str, Entry], sample: SameInk
) -> Iterator[tuple[float, StoredPassage, Entry]]:
    """Leave out the sample's own ink, and a place that was already given as a region of its page, or the reverse."""
    with cache.catalogue.reading() as connection:
        entries = pages.entries(connection, {passage.key for _, passage in hits}) | dict(named)
    given, their_keys = SameInk(), list[str]()
    for score, passage in hits:
        if (entry := entries.get(passage.key)) is None:  # it was removed meanwhile
            continue
        place = entry.passage(passage.box) if passage.box else entry
        is_repeat = any(their_keys[index] != passage.key for index in given.with_page(_in_pixels(place)))
        if not (is_repeat or _lies_in(sample, place) or search.is_copy(passage.signature)):
            given.add(_in_pixels(place))
            their_keys.append(passage.key)
            yield score, passage, entry
