"""A job's pages once all have been read, and the common ending of every answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sqlalchemy import Connection

from whosehand.catalogue import jobs, members, pages, results, signatures
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.catalogue.signatures import SignatureStatus
from whosehand.errors import SignatureLost
from whosehand.methods.protocol import TURNED
from whosehand.methods.registry import method_for
from whosehand.pipeline.earlier_rows import keeping, page_of_row
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.unanswered import unanswered
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import question_for
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution, PageRow, Stored


def read_pages(cache: WorkerCache, job: Job, own: Sequence[Member], others: Sequence[str] = ()) -> "JobPages":
    """Look up how some pages were read. Others that have not been tried, which have only just come, are left out.

    Raises:
        SignatureLost: One of the job's own has not been tried.
    """
    question, model = question_for(job.kind), method_for(job.options).version
    keys = {member.key for member in own if member.key}
    analysed = {member.key for member in own if member.key and member.known == question.searches}
    with cache.catalogue.reading() as connection:
        read = signatures.statuses(connection, model, {*keys, *others})
        analyses = [signatures.statuses(connection, each.version(model), analysed) for each in question.analyses]
    if not read.keys() >= keys or any(len(found) < len(analysed) for found in analyses):
        raise SignatureLost(model)
    unread = {key: status for found in (read, *analyses) for key, status in found.items() if status.verdict != "read"}
    return JobPages(job, own, [key for key in others if key in read], read | unread, cache)


@dataclass(frozen=True)
class JobPages:
    """The job's own pages, the keys of the archive's others that it draws on, and how each was read."""

    job: Job
    own: Sequence[Member]
    others: Sequence[str]
    statuses: Mapping[str, SignatureStatus]
    cache: WorkerCache
    known_turns: dict[str, int] | None = None

    @cached_property
    def turns(self) -> dict[str, int]:
        """The degrees by which the pages asked about were turned to be read, by key. Upright pages are left out."""
        if self.known_turns is not None:
            return self.known_turns
        keys = [key for _, key in self.signed]
        signed = zip(keys, self.cache.signatures(self.version, keys), strict=True)
        return {key: degrees for key, signature in signed if (degrees := int(signature.get(TURNED, 0)))}

    @property
    def version(self) -> str:
        return method_for(self.job.options).version

    @cached_property
    def asked(self) -> list[Member]:
        return [member for member in self.own if not member.known]

    @cached_property
    def signed(self) -> list[tuple[Member, str]]:
        """The pages asked about that have a signature, with their keys."""
        return [(member, member.key) for member in self.asked if member.key and self.status(member).verdict == "read"]

    @cached_property
    def signed_others(self) -> list[str]:
        return [key for key in self.others if self.statuses[key].verdict == "read"]

    def status(self, member: Member) -> SignatureStatus:
        """Tell whether a page has a signature and, if not, why."""
        if member.key and member.key in self.statuses:
            return self.statuses[member.key]
        return SignatureStatus("failed", member.entry.failure or "The page could not be read. Retry the job.")

    def each(self, answer: Callable[[Member], Iterable[Result]]) -> Iterable[Result]:
        """Yield rows for every page asked about, in order: its answer if it has a signature, else why not."""
        for member in self.asked:
            if self.status(member).verdict == "read":
                yield from answer(member)
            elif row := unanswered(self.job, member, *self.status(member)):
                yield row

    def with_turn(self, result: Result) -> Result:
        """Have the row of a page that was turned say so."""
        if isinstance(result.row, Attribution) and result.row.pages:
            pooled = tuple(page.model_copy(update={"turned": self.turns.get(page.key)}) for page in result.row.pages)
            result = result._replace(row=result.row.model_copy(update={"pages": pooled}))
        if isinstance(result.row, PageRow) and (degrees := self.turns.get(result.page_key or "")):
            return result._replace(row=result.row.model_copy(update={"turned": degrees}))
        return result

    def close(self, rows: Iterable[Result], *, unused: Sequence[Stored] = ()) -> Outcome:
        """Give the outcome that ends the job with these rows."""
        return Outcome([partial(self.end, rows=list(map(self.with_turn, rows)), unused=unused)])

    def end(self, connection: Connection, rows: Sequence[Result], unused: Sequence[Stored] = ()) -> None:
        """Store the rows, account for every page and end the job. Rows that were finished before a retry stay."""
        earlier = [
            each for each in results.take_all(connection, self.job.id, self.job.kind) if each.verdict != "failed"
        ]
        results.add(connection, self.job.id, enumerate(keeping(earlier, rows)))
        stored = [*(row for row, *_ in rows if isinstance(row, Stored)), *(r for r in unused if r.verdict != "added")]
        verdicts: dict[tuple[object, ...], str] = {
            (row.id, row.source, row.page, row.key): row.verdict for row in stored
        }
        finished = set(map(page_of_row, earlier))
        outcomes = [
            (member, verdicts.get(page, self.status(member).verdict))
            for member in self.asked
            if (page := (*member.names.values(), member.key)) not in finished
        ]
        members.set_outcomes(connection, self.job.id, outcomes)
        jobs.set_unused(connection, self.job.id, unused)
        jobs.end(connection, self.job.id, "done")

    def labelled(self, given: Sequence[Member]) -> tuple[dict[str, Entry], list[Stored | None]]:
        """Find the pages fit to be references, by key, and for each given page the row that says why it is not."""
        claims: dict[str | None, set[str]] = {}
        for member in given:
            claims.setdefault(member.key, set()).add(member.entry.writer or "")
        fit: dict[str, Entry] = {}
        refusals: list[Stored | None] = []
        for member in given:
            verdict, reason = self.status(member)
            if verdict == "read" and len(claims[member.key]) > 1:
                writers = " and ".join(sorted(claims[member.key]))
                verdict, reason = "failed", f"The same scan is given for {writers}. Keep it for one writer only."
            if verdict == "read":
                fit.setdefault(member.key or "", member.entry)
            refusals.append(
                None if verdict == "read" else Stored(**member.names, verdict=verdict, reason=reason, key=member.key)
            )
        return fit, refusals

    def same_scan_notes(self, catalogue: Catalogue) -> dict[tuple[int, int], str]:
        """Write a note for each page whose bytes came earlier in this job, or before it under another name."""
        with catalogue.reading() as connection:
            stored = pages.entries(connection, {key for _, key in self.signed})
        own = {(key, member.entry.id) for member, key in self.signed}
        first = {key: entry.id for key, entry in stored.items() if (key, entry.id) not in own}
        notes = {}
        for member, key in self.signed:
            if key in first:
                notes[member.position, member.number] = f"The same scan as {first[key]}."
            first.setdefault(key, member.entry.id)
        return notes
