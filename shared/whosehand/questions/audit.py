"""`audit`: which labels look wrong, which writers may be one, and which scans are there twice? It enrols nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from posixpath import normpath
from typing import TYPE_CHECKING

from whosehand.methods.registry import method_for
from whosehand.questions import PageSet, Question

if TYPE_CHECKING:
    from whosehand.catalogue.results import Result
    from whosehand.matching.audit import Doubt
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.entries import Entry


def answer(cache: WorkerCache, job_pages: JobPages) -> Outcome:
    """List the duplicates, then the doubts that the signatures raise."""
    from whosehand.methods.strokes import questions

    fit, refusals = job_pages.labelled(job_pages.asked)
    doubts = questions.audit(cache.as_references(method_for(job_pages.job.options), fit))
    found = findings(cache, job_pages, doubts, fit, dict(enumerate(fit)))
    return job_pages.close(found, unused=list(filter(None, refusals)))


def findings(
    cache: WorkerCache, job_pages: JobPages, doubts: Iterable[Doubt], fit: Mapping[str, Entry], keys: Mapping[int, str]
) -> list[Result]:
    """Make the rows. `keys` gives the pages that the doubts know by index, and `fit` their entries."""
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Finding

    found = duplicates(cache, job_pages)
    for doubt in doubts:
        page = fit[keys[doubt.index]]
        row = Finding(kind=doubt.kind, id=page.names["id"], writer=page.writer, statement=doubt.statement)
        if doubt.other is not None:
            other = fit[keys[doubt.other]]
            row = row.model_copy(update={"other_id": other.id, "other_writer": other.writer})
        found.append(Result(row, keys[doubt.index], None if doubt.other is None else keys[doubt.other]))
    return found


def duplicates(cache: WorkerCache, job_pages: JobPages) -> list[Result]:
    """Find the very same bytes in more than one file. One file that was sent under two ids is no duplicate."""
    from whosehand.catalogue import members
    from whosehand.catalogue.results import Result
    from whosehand.records.rows import Finding

    writers = {(key, member.entry.id): member.entry.writer for member, key in job_pages.signed}
    first = {key: member.entry for member, key in reversed(job_pages.signed)}
    with cache.catalogue.reading() as connection:
        names = members.sources_of(connection, first)
    return [
        Result(
            Finding(
                kind="duplicate",
                id=entry.names["id"],
                writer=entry.writer,
                other_id=name,
                other_writer=writers.get((key, name)),
                statement="These are the same scan, byte for byte.",
            ),
            key,
        )
        for key, entry in reversed(first.items())
        for name in _other_files(entry.source, names.get(key, {}))
    ]


def _other_files(source: str, names: dict[str, str]) -> list[str]:
    """Pick one id for each file but `source`. A relative path and an absolute one that ends in it are one file."""
    seen, others = [normpath(source)], []
    for other, name in sorted(names.items()):
        path = normpath(other)
        if not any(path == each or _ends_in(path, each) or _ends_in(each, path) for each in seen):
            seen.append(path)
            others.append(name)
    return others


def _ends_in(path: str, relative: str) -> bool:
    return (path.startswith("/") or path[1:3] == ":/") and path.endswith(f"/{relative}")


QUESTION = Question(
    kind="audit",
    title="Check the references",
    help="""Find doubtful labels, writers who may be one, and duplicates.

    Without KNOWN: the archive's references.
    """,
    labelled=True,
    default_pages=PageSet.REFERENCES,
    answer=answer,
    columns=("kind", "id", "writer", "other_id", "other_writer", "statement"),
    layout="findings",
    no_rows=("Nothing looks wrong", "No label is doubtful, no two writers look like one, and no scan is there twice."),
)
