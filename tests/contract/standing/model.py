"""What should stand in an archive, worked out afresh each time from all that has happened. It shares no code."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from tests.contract.standing.ruler_method import GREYS, NEAR


@dataclass
class Word:
    """An enrolment or a decision. A renaming has no page, and `to` is a fresh name or, for a merge, a writer."""

    time: int
    action: str
    page: str | None
    writer: str
    reference: bool = False
    to: str | None = None
    undone: bool = False
    rests_on: str | None = None


class Answer(NamedTuple):
    job: str
    nearest: str | None
    identified: bool
    references: dict
    best: str | None


class Said(NamedTuple):
    writer: str | None
    is_reference: bool
    rejected: set
    former_label: str | None


@dataclass
class Job:
    id: str
    kind: str
    time: int
    asked: list
    labels: dict
    state: str = "running"
    references: dict | None = None
    finished: dict = field(default_factory=dict)


class Model:
    def __init__(self):
        self.clock = count(1)
        self.jobs = {}
        self.decisions = {}
        self.enrolments = {}
        self.last_asked = {}
        self.pages = set()
        self.signed = set()
        self.latest = {}

    def _groups(self):
        groups = {writer: {writer} for writer in "ABC"}
        for word in self.decisions.values():
            if word.page is None and not word.undone:
                name = next(name for name, writers in groups.items() if word.writer in writers)
                into = next((name for name, writers in groups.items() if word.to in writers), word.to)
                writers = groups.pop(name)
                groups[into] = groups.get(into, set()) | writers
        return groups

    def name(self, writer):
        return next((name for name, writers in self._groups().items() if writer in writers), None)

    def head(self, writer):
        """The one whom the others who share this writer's name were merged into."""
        heads = {each: each for each in "ABC"}
        for word in self.decisions.values():
            if word.action == "merge" and not word.undone:
                old, new = heads[word.writer], heads[word.to]
                heads = {each: new if head == old else head for each, head in heads.items()}
        return heads[writer]

    def said(self, page):
        words = [word for word in self.decisions.values() if word.page == page and not word.undone]
        words += [self.enrolments[page]] if page in self.enrolments else []
        standing, is_reference, rejected, former = [], False, set(), None
        for word in sorted(words, key=lambda word: word.time):
            writer = self.name(word.writer)
            if word.action == "reject":
                rejected.add(writer)
                if standing and self.name(standing[-1].writer) == writer:
                    standing, is_reference = [], False
                standing = [each for each in standing if self.name(each.writer) != writer]
            elif word.action == "withdraw":
                is_reference = False
                if standing and standing[-1].action == "enrol":
                    former = self.name(standing.pop().writer)
            else:
                standing = [*standing, word] if word.action == "enrol" else [word]
                is_reference, former = is_reference or word.reference, None
                rejected.discard(writer)
        writer = self.name(standing[-1].writer) if standing else None
        return Said(writer, is_reference, rejected, None if former in rejected else former)

    def references(self):
        return {page: said.writer for page in self.pages if (said := self.said(page)).is_reference}

    def enrol(self, job, page):
        if job.time >= self.last_asked.get(page, 0):
            self.last_asked[page], earlier = job.time, self.enrolments.get(page)
            if earlier is None or self.name(earlier.writer) != self.name(job.labels[page]):
                self.enrolments[page] = Word(job.time, "enrol", page, job.labels[page], reference=True)

    def fix_references(self, job, readable):
        """`readable` are the pages that have a signature."""
        for page in readable & job.labels.keys():
            self.enrol(job, page)
        writers = {self.name(writer): self.head(writer) for writer in "ABC"}
        usable = readable & job.labels.keys() if job.labels else readable
        job.references = {page: writers[name] for page, name in self.references().items() if page in usable}

    def answer(self, job, page):
        others = job.references.keys() - {page} if page != "blank" else ()
        best = min(others, key=lambda other: abs(GREYS[other] - GREYS[page]), default=None)
        identified = best is not None and abs(GREYS[best] - GREYS[page]) <= NEAR
        job.finished[page] = Answer(job.id, job.references.get(best), identified, dict(job.references), best)
        self.latest.setdefault(page, []).append(job.finished[page])

    def row(self, page, answer):
        """The writer, who decided, whether it is a reference, who was rejected, and whether it is outdated."""
        said, nearest = self.said(page), answer and self.name(answer.nearest)
        if said.writer:
            writer, by = said.writer, "person"
        elif answer and answer.identified and nearest not in said.rejected:
            writer, by = nearest, "machine"
        else:
            writer, by = said.former_label, "person" if said.former_label or nearest in said.rejected else "machine"
        outdated = False
        if by == "machine" and nearest:
            now = self.references()
            theirs = [each for each, label in answer.references.items() if self.name(label) == nearest and each != page]
            outdated = any(now.get(each) != nearest for each in (*theirs, answer.best))
        return writer, by, said.is_reference, said.rejected, outdated

    def waits(self, page):
        said, nearest = self.said(page), self.name(self.latest[page][-1].nearest)
        return nearest is not None and said.writer is None and nearest not in said.rejected

    def is_in_use(self, page):
        running = [job for job in self.jobs.values() if job.state == "running"]
        return any(page in (*job.asked, *job.labels, *(job.references or ())) for job in running)

    def needed_jobs(self):
        running = {job.id for job in self.jobs.values() if job.state == "running"}
        return running | {each[-1].job for each in self.latest.values()} | {w.rests_on for w in self.decisions.values()}

    def prune(self, dropped):
        self.jobs = {job_id: job for job_id, job in self.jobs.items() if job_id not in dropped}

    def remove(self, page):
        self.pages.discard(page)
        self.signed.discard(page)
        self.decisions = {number: word for number, word in self.decisions.items() if word.page != page}
        for table in (self.enrolments, self.last_asked, self.latest):
            table.pop(page, None)
        for job in self.jobs.values():
            job.asked = [each for each in job.asked if each != page]
            job.labels.pop(page, None)
            job.finished.pop(page, None)
            for answer in job.finished.values():
                if isinstance(answer, Answer):
                    answer.references.pop(page, None)
