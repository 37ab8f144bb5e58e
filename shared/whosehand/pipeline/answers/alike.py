"""The questions that need no labels: `similar`, `group`, `changes` and `compare`."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

from whosehand.catalogue import pages
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.curation.grouping import regroup
from whosehand.errors import UnusableInput
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.page_steps import versions
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry, Region
from whosehand.records.rows import Change, Comparison, Match, Membership

_MAX_MATCHES = 2_000_000
_SPARE = 8  # matches asked for beyond `top`, to stand in for those that are the same ink


def similar(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """The collection is in the order of its keys, so a worker prepares it once for all questions about stored pages."""
    from whosehand.methods.strokes.collection import Collection

    options = job_pages.job.options
    names: dict[str, list[Member]] = {}
    for member, key in job_pages.signed:
        names.setdefault(key, []).append(member)
    keys = sorted([*names, *job_pages.signed_others])
    if len(job_pages.signed) * min(options.top, len(keys)) > _MAX_MATCHES:
        raise UnusableInput(f"That would be more than {_MAX_MATCHES:,} matches. Lower --top, or ask about fewer pages.")
    found: dict[str, list[tuple[str, float]]] = {key: [] for key in names}
    if names and len(keys) > 1:
        name = "collection", job_pages.version, hashlib.sha256("".join(keys).encode()).digest()
        collection = cache.prepared(name, lambda: Collection(cache.signatures(job_pages.version, keys)))
        asked = [index for index, key in enumerate(keys) if key in names]
        indices, scores = collection.neighbours(asked, min(options.top + _SPARE, len(keys) - 1), options.rerank)
        for index, others, theirs in zip(asked, indices, scores, strict=True):
            found[keys[index]] = [(keys[other], round(float(s), 4)) for other, s in zip(others, theirs, strict=True)]
    with cache.catalogue.reading() as connection:
        stored = pages.entries(connection, {key for near in found.values() for key, _ in near} - names.keys())

    def matches(member: Member) -> Iterator[Result]:
        own = member.key or ""
        near = [(own, twin.entry, 1.0) for twin in names[own] if twin is not member]
        for key, score in found[own]:
            entries = [other.entry for other in names[key]] if key in names else [stored[key]]
            near += [(key, entry, score) for entry in entries if not _contains(entry, member.entry)]
        if not near:
            yield Result(Match(**member.names, reason="There is no other page to compare it with."), own)
        for rank, (key, entry, score) in enumerate(near[: options.top], 1):
            match = {f"match_{column}": value for column, value in entry.names.items()}
            yield Result(Match(**member.names, rank=rank, score=score, **match), own, key)

    return job_pages.close(job_pages.each(matches))


def group(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Groups the job's pages together with those grouped before, so that new pages join the hands there are."""
    from whosehand.methods.strokes import questions

    in_order = list(dict.fromkeys([*(key for _, key in job_pages.signed), *job_pages.signed_others]))
    keys = sorted(in_order)
    labels = (
        dict(zip(keys, map(int, questions.group(cache.signatures(job_pages.version, keys))), strict=True))
        if keys
        else {}
    )
    closed = job_pages.close(
        job_pages.each(lambda member: [Result(Membership(**member.names, key=member.key), member.key)])
    )
    return replace(closed, writes=[partial(regroup, cluster_of={key: labels[key] for key in in_order}), *closed.writes])


def changes(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """Blank and failed pages are passed over: they neither start a run nor end one."""
    from whosehand.methods.strokes import questions

    keys = [key for _, key in job_pages.signed]
    labels = [int(label) for label in questions.runs(cache.signatures(job_pages.version, keys))] if keys else []
    letters = {label: _letters(index) for index, label in enumerate(dict.fromkeys(labels))}
    seconds = iter(cache.signatures(versions(job_pages.job)[1], keys))
    runs = zip(labels, [*labels[:1], *labels], strict=False)

    def change(member: Member) -> Iterator[Result]:
        (label, before), second = next(runs), next(seconds)
        region = Region.model_validate_json(str(second["region"])) if second else None
        hand = f"Hand {letters[label]}"
        row = Change(**member.names, hand=hand, change=label != before, second_hand=region, key=member.key)
        yield Result(row, member.key, verdict="change" if row.change else None)

    return job_pages.close(job_pages.each(change))


def compare(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    from whosehand.methods.strokes import questions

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


def _contains(one: Entry, other: Entry) -> bool:
    """Whether one is the whole of the page that the other lies on."""
    return (one.checksum, one.page) == (other.checksum, other.page) and None in (one.region, other.region)


def _letters(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    quotient, remainder = divmod(index, 26)
    return (_letters(quotient - 1) if quotient else "") + ascii_uppercase[remainder]
