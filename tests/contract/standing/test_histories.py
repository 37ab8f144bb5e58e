"""Random histories of enrolling, asking, deciding, undoing, retrying, cancelling, removing, pruning and restarting.

The real pipeline and catalogue go through each beside a plain model. Tasks run in this process, when a rule says so.
"""

import hashlib
import io
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_histories
from PIL import Image
from sqlalchemy import delete, select

from tests.contract.standing import ruler_method
from tests.contract.standing.model import Job, Model, Word
from tests.contract.standing.ruler_method import GREYS
from whosehand import Choice
from whosehand.archive.local import DirectArchive
from whosehand.blobs.folder import FolderStore
from whosehand.catalogue import reference_sets, schema, tasks
from whosehand.catalogue.database import Catalogue
from whosehand.errors import Conflict, NotFound, NotYet, UnusableInput, WhichWriter
from whosehand.pipeline.execute import Executor
from whosehand.records.entries import Entry
from whosehand.records.jobs import Request
from whosehand.stores import Stores

pages, writers = st.sampled_from(list(GREYS)), st.sampled_from("ABC")
some_pages = st.lists(pages, min_size=1, max_size=4, unique=True)
some_labels = st.dictionaries(pages, writers, min_size=1, max_size=3)
picks = st.integers(0, 5)
"""Chooses among jobs or decisions, from the newest."""
stages = st.sampled_from(["done", "done", "waiting", "read", "planned"])
_READING = ("read_scan", "sign_page")


def scan_of(page):
    Image.new("L", (64, 64), GREYS[page]).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


SCANS = {page: scan_of(page) for page in GREYS}


def pick(items, number):
    return items[-1 - number % len(items)]


class Histories(RuleBasedStateMachine):
    def __init__(self, url, unreadable):
        super().__init__()
        self.url, self.unreadable, self.model = url, unreadable, Model()
        self.folder = tempfile.TemporaryDirectory()
        self.first_seen = {}
        unreadable.clear()
        self.open()
        with self.catalogue.writing() as connection:
            for table in reversed(schema.metadata.sorted_tables):
                connection.execute(delete(table))

    def open(self):
        self.catalogue = Catalogue(self.url, durable=False)
        stores = Stores(self.catalogue, FolderStore(Path(self.folder.name)))
        self.archive = DirectArchive(stores, SimpleNamespace(start=lambda job_id: None, close=lambda: None))
        self.executor = Executor(stores)

    def teardown(self):
        try:
            assert self.archive.check(deep=True) == []
        finally:
            self.archive.close()
            self.folder.cleanup()

    def entry(self, page, writer=None):
        checksum = hashlib.sha256(SCANS[page]).hexdigest()
        if self.archive.missing([checksum]):
            self.archive.store(io.BytesIO(SCANS[page]), checksum, len(SCANS[page]))
        return Entry(source=page, checksum=checksum, writer=writer)

    def ready(self, job, steps=None):
        with self.catalogue.reading() as connection:
            return [task for task in tasks.ready(connection, job.id, 99) if steps is None or task.step in steps]

    def run(self, job, steps=None):
        while ready := self.ready(job, steps):
            self.executor.execute(ready[0].id)

    def jobs(self, *, running):
        return [job for job in self.model.jobs.values() if (job.state == "running") == running]

    def submit(self, kind, asked, labels, stage):
        labelled = [self.entry(page, writer) for page, writer in labels.items()]
        scans, known = (labelled, []) if kind == "enrol" else (list(map(self.entry, asked)), labelled)
        request = Request(kind=kind, scans=scans, known=known)
        job_id = self.archive.start(request).id  # a request that is still running gives the same job
        job = self.model.jobs.setdefault(job_id, Job(job_id, kind, next(self.model.clock), list(asked), dict(labels)))
        self.advance(job, stage)

    def advance(self, job, stage):
        if stage != "waiting" and job.references is None:
            self.read(job)
            if stage != "read":
                self.plan(job)
        if stage == "done" and job.state == "running":
            self.run(job)
            for page in job.asked:
                if page not in job.finished and page in self.model.signed:
                    self.model.answer(job, page)
            job.state = "done"

    def read(self, job):
        """Open and sign the job's scans. Which pages have a signature is taken from the catalogue."""
        self.run(job, _READING)
        self.model.pages |= {*job.asked, *job.labels}
        self.note_signatures()

    def note_signatures(self):
        signed = select(schema.members.c.source).join(
            schema.signatures, schema.signatures.c.page_key == schema.members.c.page_key
        )
        with self.catalogue.reading() as connection:
            now = set(connection.scalars(signed.where(schema.signatures.c.verdict != "failed")))
        assert now >= self.model.signed
        self.model.signed = now

    def plan(self, job):
        self.run(job, (*_READING, "answer_job"))
        self.note_signatures()
        readable = self.model.signed - {"blank"}
        if job.kind == "enrol":
            for page in readable & job.labels.keys():
                self.model.enrol(job, page)
            job.finished |= {page: None for page in job.labels if page in self.model.signed}
            job.state = "done"
            return
        before = dict(self.model.enrolments), dict(self.model.last_asked)
        self.model.fix_references(job, readable)
        if not job.references:
            job.state, (self.model.enrolments, self.model.last_asked) = "failed", before
        elif job.finished.keys() >= set(job.asked):
            job.state = "done"

    @initialize(asked=st.permutations(["a2", "a3", "b2", "c1", "blank"]), failing=st.integers(0, 3))
    def begin(self, asked, failing):
        """Every other page may fail at first, so that there are finished rows among those to retry."""
        self.unreadable.update(asked[: 2 * failing : 2])
        self.submit("identify", asked, {"a1": "A", "b1": "B"}, "done")
        self.unreadable.clear()

    @rule(labels=some_labels, stage=stages)
    def enrol(self, labels, stage):
        self.submit("enrol", [], labels, stage)

    @rule(asked=some_pages, known=st.just({}) | some_labels, stage=stages)
    def identify(self, asked, known, stage):
        if known or self.model.references():
            self.submit("identify", asked, known, stage)

    @precondition(lambda self: self.jobs(running=True))
    @rule(which=picks, stage=stages)
    def work(self, which, stage):
        self.advance(pick(self.jobs(running=True), which), stage)

    @precondition(lambda self: self.jobs(running=True))
    @rule(which=picks, in_mid_task=st.booleans())
    def cancel(self, which, in_mid_task):
        job, commit = pick(self.jobs(running=True), which), self.executor._commit

        def cancel_first(*arguments):
            self.archive.cancel(job.id)
            return commit(*arguments)

        if in_mid_task:
            self.advance(job, "read")
            with patch.object(self.executor, "_commit", cancel_first):
                self.run(job)
        self.archive.cancel(job.id)
        job.state = "cancelled"

    @rule(which=picks, stage=stages)
    def retry(self, which, stage):
        if not (ended := [job for job in self.jobs(running=False) if job.asked or job.kind == "enrol"]):
            return
        job = pick(ended, which)
        is_whole = job.state == "done" and job.finished.keys() >= set(job.asked or job.labels)
        job_id = self.archive.retry(job.id).id
        assert (job_id != job.id) == (is_whole and job.kind == "identify")
        if job_id != job.id:
            job = self.model.jobs.setdefault(job_id, Job(job_id, job.kind, job.time, [*job.asked], {**job.labels}))
        elif is_whole:
            return
        else:
            job.state, job.references = "running", None
        self.advance(job, stage)

    @rule(page=pages)
    def spoil_or_mend(self, page):
        self.unreadable.symmetric_difference_update({page})

    @rule(page=pages, action=st.sampled_from(["confirm", "name", "reject"]), writer=writers, reference=st.booleans())
    def decide(self, page, action, writer, reference):
        if page not in self.model.signed:
            return
        reference = reference and action != "reject"
        choice = Choice(action=action, person="p", pages=[page], writer=writer, reference=reference)
        if reference and page == "blank":
            with pytest.raises(UnusableInput, match="cannot serve"):
                self.archive.decide(choice)
        else:
            self.store(choice, Word(next(self.model.clock), action, page, writer, reference))

    @precondition(lambda self: self.model.references())
    @rule(which=picks)
    def withdraw(self, which):
        page = pick(sorted(self.model.references()), which)
        self.store(
            Choice(action="withdraw", person="p", pages=[page]), Word(next(self.model.clock), "withdraw", page, "A")
        )

    def store(self, choice, word):
        """Decide on a fresh view of the page. A second decision on the same view is then refused."""
        seen = next((row.revision for row in self.archive.attributions() if row.id == word.page), None)
        choice = choice.model_copy(update={"seen": seen})
        self.model.decisions[self.archive.decide(choice).id] = word
        word.rests_on = next((answer.job for answer in reversed(self.model.latest.get(word.page, []))), None)
        if seen is not None:
            with pytest.raises(Conflict):
                self.archive.decide(choice)

    @rule(writer=writers, other=st.none() | writers)
    def rename(self, writer, other):
        time, model = next(self.model.clock), self.model
        name, to, known = model.name(writer), model.name(other) or f"name {time}", self.known_writers()
        if name in known and name != to and (other is None or to in known):
            choice = Choice(action="rename", person="p", writer=name, to=to)
            if other:
                with pytest.raises(WhichWriter):
                    self.archive.decide(choice)
            made = self.archive.decide(choice.model_copy(update={"merge": bool(other)}))
            action, to = ("merge", model.head(other)) if other else ("rename", to)
            model.decisions[made.id] = Word(time, action, None, model.head(writer), to=to)

    @precondition(lambda self: self.model.decisions)
    @rule(which=picks)
    def undo(self, which):
        number = pick(list(self.model.decisions), which)
        self.archive.undo(number, "p")
        self.model.decisions[number].undone = True

    @rule(page=pages)
    def remove(self, page):
        if not any(page in (*job.asked, *job.labels) for job in self.model.jobs.values()):
            with pytest.raises(NotFound):
                self.archive.remove(page)
        elif self.model.is_in_use(page):
            with pytest.raises(NotYet):
                self.archive.remove(page)
        else:
            self.archive.remove(page)
            self.model.remove(page)
            assert not list(Path(self.folder.name).rglob(hashlib.sha256(SCANS[page]).hexdigest()))

    @precondition(lambda self: self.model.references())
    @rule(asked=pages, which=picks)
    def remove_a_reference_in_mid_job(self, asked, which):
        reference = pick(sorted(self.model.references()), which)
        self.identify([asked], {}, "planned")
        self.remove(reference)

    @rule(again=st.booleans())
    def prune(self, again):
        """All the invariants hold without the jobs that it drops, and a job that only repeats another is among them."""
        model, repeated = self.model, []
        if again and model.references() and "a2" in model.signed:
            for _ in range(2):
                self.identify(["a2"], {}, "done")
                repeated.append(model.latest["a2"][-1].job)
        foreseen = [job.id for job in self.archive.prune_jobs(0, dry_run=True)]
        assert self.archive.prune_jobs(1) == []
        dropped = [job.id for job in self.archive.prune_jobs(0)]
        assert dropped == foreseen
        assert model.needed_jobs().isdisjoint(dropped)
        if repeated and not any(word.page == "a2" for word in model.decisions.values()):
            assert repeated[0] in dropped
        model.prune(dropped)
        with self.catalogue.reading() as connection:
            for row in (
                row for job in self.jobs(running=False) if job.kind == "identify" for row in self.archive.rows(job.id)
            ):
                if row.references:
                    reference_sets.load(connection, row.references)

    @rule()
    def restart(self):
        """The process dies with a task of each job in hand."""
        with self.catalogue.writing() as connection:
            for job in self.jobs(running=True):
                tasks.claim(connection, tasks.ready(connection, job.id, 1)[0].id)
        self.archive.close()
        self.open()
        with self.catalogue.writing() as connection:
            for job in self.jobs(running=True):
                tasks.take_over(connection, job.id)

    def known_writers(self):
        return {
            name for page in self.model.pages if (name := (said := self.model.said(page)).writer or said.former_label)
        }

    @invariant()
    def references_and_writers_agree(self):
        assert {page.id: page.writer for page in self.archive.references()} == self.model.references()
        labels = list(self.model.references().values())
        listed = {writer.writer: writer.references for writer in self.archive.writers(unenrolled=True)}
        assert listed == {name: labels.count(name) for name in self.known_writers()}

    @invariant()
    def the_export_has_what_stands_for_each_page(self):
        model, rows = self.model, self.archive.attributions()
        exported = {row.id: row for row in rows}
        assert len(exported) == len(rows)
        for page, answers in model.latest.items():
            assert (exported[page].job, told(exported[page])) == (answers[-1].job, model.row(page, answers[-1]))
        decided = {word.page for word in model.decisions.values() if word.page and not word.undone}
        for page in decided - model.latest.keys():
            if (said := model.said(page)).writer or said.rejected:
                assert (exported[page].writer, set(exported[page].rejected)) == (
                    said.writer or said.former_label,
                    said.rejected,
                )

    @invariant()
    def the_queue_holds_what_no_person_has_dealt_with(self):
        queue, key = set(), None
        while key := self.archive.reader.next_in_queue(key):
            queue.add(self.archive.reader.summary(key).entry.id)
        assert queue == set(filter(self.model.waits, self.model.latest))

    @invariant()
    def finished_rows_never_change_and_no_page_is_lost(self):
        with self.catalogue.reading() as connection:
            stored = set(connection.execute(select(*schema.results.c["job_id", "record"])))
            found = connection.execute(select(*schema.jobs.c["id", "state"])).all()
        assert dict(found) == {job.id: job.state for job in self.model.jobs.values()}
        for job in self.model.jobs.values():
            for page in job.finished:
                mine = {row for row in stored if row[0] == job.id and f'"id":"{page}"' in row[1]}
                assert mine and self.first_seen.setdefault((job.id, page), mine) == mine
        for job in self.jobs(running=False)[-3:]:
            rows = list(self.archive.rows(job.id))
            assert [row.id for row in rows] == (job.asked if job.kind == "identify" else list(job.labels))
            for row in rows:
                if job.kind == "identify" and row.id in job.finished:
                    assert told(row) == self.model.row(row.id, job.finished[row.id])
            if job.kind == "identify":
                tabs = Counter(row.verdict if row.id in job.finished else "failed" for row in rows)
                assert self.archive.reader.outcomes(self.archive.job(job.id)) == tabs


def told(row):
    return row.writer, row.decided_by, row.is_reference, set(row.rejected), row.outdated


def test_every_history_leaves_what_the_model_says(url, monkeypatch):
    ruler_method.install(monkeypatch, unreadable := set())
    with closing(Catalogue(url)) as catalogue:
        catalogue.migrate()
    run_histories(lambda: Histories(url, unreadable), settings=settings(max_examples=25, stateful_step_count=30))
