"""What keeps a busy archive small and quick: shared reference sets, the export, pruning and back-ups."""

import hashlib
import io
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.pages import whosehand
from tests.planted import VERSION, InProcess, entry_of, hands_of, plant, signatures, store
from whosehand import Choice, Options
from whosehand.blobs.folder import FolderStore
from whosehand.catalogue import reference_sets, scans, schema, snapshot
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.pages import key_of
from whosehand.catalogue.reference_sets import Label
from whosehand.curation.backup import back_up, restore
from whosehand.errors import NotFound, Unreachable, UnusableInput
from whosehand.methods.registry import method_for
from whosehand.questions import PASSAGES
from whosehand.records.jobs import Request
from whosehand.records.rows import Attribution
from whosehand.stores import CATALOGUE_FILE, Stores

HANDS = hands_of(24)
ASKED = range(24, 28)


def empty(folder, url=None):
    folder.mkdir(exist_ok=True)
    (catalogue := Catalogue(url or f"sqlite:///{folder / CATALOGUE_FILE}", durable=False)).migrate()
    return InProcess(Stores(catalogue, FolderStore(folder / "blobs")))


def opened(url, folder):
    catalogue = (archive := empty(folder, url)).stores.catalogue
    plant(catalogue, signatures(HANDS), [f"writer-{hand}" for hand in HANDS])
    plant(catalogue, signatures(HANDS[[0, 1, 22, 23]], 24), first=24)
    return archive


@pytest.fixture
def archive(url, tmp_path):
    with opened(url, tmp_path) as archive:
        yield archive


def rows_of(catalogue):
    with catalogue.reading() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table))))
            for table in schema.metadata.sorted_tables
            if table not in (schema.discards, schema.counters, schema.scans)
        }


def test_any_set_of_references_comes_back_and_one_more_costs_one_part(tmp_path):
    (catalogue := Catalogue.at(tmp_path / CATALOGUE_FILE, durable=False)).migrate()
    parts = select(func.count()).select_from(schema.reference_parts)

    @given(st.sampled_from([1, 63, 65, 1025]), st.text(min_size=1), st.randoms(use_true_random=True))
    def check(count, document, rng):
        keys = [rng.randbytes(16).hex() for _ in range(count + 1)]
        new, *old = [Label(rng.choice("ABC"), rng.choice([key, document]), rng.randint(1, 3), key) for key in keys]
        with catalogue.writing() as connection:
            first, before = reference_sets.save(connection, old), connection.scalar(parts)
            second = reference_sets.save(connection, [new, *old])
            assert connection.scalar(parts) <= before + 1
            assert list(reference_sets.labels_in(connection, [first, second], {new.key})) == [(second, new)]
            reference_sets.erase(connection, {new.key})
            assert reference_sets.load(connection, first) == reference_sets.load(connection, second) == sorted(old)
            assert reference_sets.save(connection, [*old, new]) == second
            assert reference_sets.load(connection, second) == sorted([new, *old])

    with closing(catalogue):
        check()


def test_the_export_reads_no_row_that_a_later_one_has_replaced(archive):
    def rows_read():
        with patch.object(Attribution, "model_validate_json", side_effect=Attribution.model_validate_json) as reading:
            return [(row.id, row.job) for row in archive.attributions()], reading.call_count

    archive.ask("identify", *ASKED)
    once, cost = rows_read()
    last = [archive.ask("identify", *reversed(ASKED)).job.id for _ in range(2)][-1]
    assert rows_read() == ([(name, last) for name, _ in once], cost)


def test_pruning_keeps_what_stands_what_was_decided_on_and_every_name(archive):
    def decide(**what):
        return archive.decide(Choice(person="tester", **what))

    seen, grouped = archive.ask("identify", *ASKED), archive.ask("group")
    archive.undo(decide(action="confirm", pages=[seen[0].id]).id, "tester")
    decide(action="name", hands=[grouped[0].hand], writer="Hugo")
    decide(action="withdraw", pages=[entry_of(5).id])
    needless = [archive.ask("identify", *ASKED), archive.ask("group"), archive.ask("similar", 0)]
    decide(action="withdraw", pages=[entry_of(6).id])
    alias = archive.start(Request(kind="add", scans=[entry_of(3).model_copy(update={"id": "alias"})]))
    latest, exported = archive.ask("identify", *ASKED), archive.attributions()

    dropped = {job.id for job in archive.prune_jobs(0)}
    assert dropped >= {rows.job.id for rows in needless}
    assert dropped.isdisjoint({seen.job.id, grouped.job.id, alias.id, latest.job.id})
    assert archive.attributions() == exported
    assert archive.lookup("alias").key == archive.lookup(entry_of(3).id).key
    with archive.stores.catalogue.reading() as connection:
        assert [len(reference_sets.load(connection, rows[0].references)) for rows in (seen, latest)] == [24, 22]
        with pytest.raises(NotFound):
            reference_sets.load(connection, needless[0][0].references)


def sign_as(archive, version):
    with archive.stores.catalogue.writing() as connection:
        store(connection, version, {key_of(entry_of(number)): {"turned": np.array(0)} for number in ASKED})


def test_pruning_keeps_the_job_whose_passage_was_decided_on_though_it_was_not_the_newest(archive):
    sign_as(archive, PASSAGES.version(VERSION))
    stood, seen = archive.ask("identify", *ASKED), archive.ask("passages", *ASKED)
    archive.ask("passages", *ASKED)
    archive.decide(Choice(action="confirm", pages=[seen[0].id], passage=1, job=seen.job.id, person="tester"))
    archive.ask("identify", *ASKED)
    assert {job.id for job in archive.prune_jobs(0)}.isdisjoint({stood.job.id, seen.job.id})


def test_pruning_jobs_costs_no_signature_that_this_release_uses(archive):
    for version in (PASSAGES.version(VERSION), method_for(Options(method="patterns")).version, "gone"):
        sign_as(archive, version)
    among = archive.start(Request(kind="find", scans=[entry_of(0)], among=list(map(entry_of, ASKED))))
    archive.ask("identify", *ASKED)
    assert among.id in {job.id for job in archive.prune_jobs(0)}
    assert [each.model for each in archive.prune()] == ["gone"]


def test_the_command_spares_recent_jobs_unless_told_otherwise(tmp_path):
    with opened(f"sqlite:///{tmp_path / CATALOGUE_FILE}", tmp_path) as archive:
        old, _ = (archive.ask("identify", *ASKED).job.id for _ in range(2))
        for options, is_listed, stays in (
            ([], False, True),
            (["--older-than", "0", "--dry-run"], True, True),
            (["--older-than", "0"], True, False),
        ):
            done = whosehand("jobs", "prune", *options, "--archive", tmp_path, "--format", "csv")
            assert (done.returncode, old in done.stdout) == (0, is_listed)
            assert (old in [job.id for job in archive.jobs()]) == stays
    assert whosehand("jobs", "prune", "--older-than", "-1", "--archive", tmp_path).returncode == 2


def test_a_copy_of_the_catalogue_is_brought_up_to_date_by_writing_only_what_differs(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "_ROWS", 5)
    original, written = archive.stores.catalogue, []

    def copy_again():
        with copy.writing() as target, original.snapshot() as source:
            assert snapshot.is_earlier_copy(target, source)
            before = target.exec_driver_sql("SELECT total_changes()").scalar()
            snapshot.replace(target, source, {})
            written.append(target.exec_driver_sql("SELECT total_changes()").scalar() - before)
        assert rows_of(copy) == rows_of(original)

    with closing(Catalogue.at(tmp_path / "copy.sqlite", durable=False)) as copy:
        copy.migrate()
        archive.ask("identify", *ASKED)
        archive.ask("similar", 0)
        copy_again()
        copy_again()
        archive.ask("identify", *ASKED)
        archive.remove(entry_of(2).id)
        assert archive.prune_jobs(0)
        copy_again()
    assert written[1] == 0 < written[2] < written[0]


def name(archive, number, writer):
    return archive.decide(Choice(action="name", pages=[entry_of(number).id], writer=writer, person="tester"))


def test_a_decision_after_a_restore_outranks_a_label_though_the_last_one_before_was_erased(url, tmp_path):
    with opened(None, tmp_path / "old") as old, empty(tmp_path / "copy") as copy, empty(tmp_path, url) as new:
        erased = name(old, 24, "Hugo")
        old.start(Request(kind="enrol", scans=[entry_of(25, "Sand")]))
        old.remove(entry_of(24).id)
        back_up(old.stores, copy.stores)
        restore(copy.stores, new.stores)
        made = name(new, 25, "Zola")
        assert [page.id for page in new.references("Zola")] == [entry_of(25).id]
        assert made.id > erased.id


@pytest.mark.parametrize("change", ["decided", "decided in both", "undone"])
def test_a_back_up_does_not_overwrite_what_people_did_in_the_copy(archive, tmp_path, change):
    with empty(tmp_path / "copy") as copy:
        first, _ = name(archive, 24, "Hugo"), name(archive, 25, "Sand")
        back_up(archive.stores, copy.stores)
        archive.remove(entry_of(25).id)
        archive.undo(name(archive, 26, "Sand").id, "tester")
        back_up(archive.stores, copy.stores)
        made = copy.undo(first.id, "tester") if change == "undone" else name(copy, 27, "Zola")
        if change == "decided in both":
            name(archive, 26, "Hugo")
        with pytest.raises(UnusableInput, match="decisions or jobs that the service does not have"):
            back_up(archive.stores, copy.stores)
        assert made in copy.decisions()


def test_a_back_up_follows_a_key_that_was_used_again_after_its_job_was_pruned(archive, tmp_path):
    def join_by_key(number):
        archive.choose, request = lambda ready: None, Request(kind="find", scans=[entry_of(number)])
        assert archive.start(request).id == archive.start(request, "nightly").id
        archive.choose = lambda ready: ready[0]
        archive.resume()
        back_up(archive.stores, copy.stores)

    with empty(tmp_path / "copy") as copy:
        join_by_key(0)
        assert archive.prune_jobs(0)
        join_by_key(1)
        assert rows_of(copy.stores.catalogue) == rows_of(archive.stores.catalogue)


def test_a_back_up_follows_the_removal_of_a_scan_that_a_cancelled_job_never_opened(archive, tmp_path):
    volume = entry_of(24).model_copy(update={"page": None, "id": None})
    with archive.stores.catalogue.writing() as connection:
        scans.set_page_count(connection, volume.checksum, 2)
    archive.choose = lambda ready: None
    archive.cancel(archive.start(Request(kind="add", scans=[volume])).id)
    with empty(tmp_path / "copy") as copy:
        back_up(archive.stores, copy.stores)
        archive.remove(key_of(entry_of(24)))
        back_up(archive.stores, copy.stores)
        assert rows_of(copy.stores.catalogue) == rows_of(archive.stores.catalogue)


def test_an_upload_is_not_acknowledged_if_a_removal_erased_its_file_meanwhile(archive, monkeypatch):
    def send():
        archive.store(io.BytesIO(b"scan"), checksum, 4)

    def put_and_lose(*arguments):
        stamp = put(*arguments)
        archive.remove(checksum)
        return stamp

    checksum, put = hashlib.sha256(b"scan").hexdigest(), archive.stores.blobs.put
    send()
    monkeypatch.setattr(archive.stores.blobs, "put", put_and_lose)
    with pytest.raises(Unreachable, match="Send it again"):
        send()
