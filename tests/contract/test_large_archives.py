"""Questions that are answered from the shards, against the same questions answered in memory.

The limits are lowered, so that a few hundred synthetic signatures fill several shards, blocks and tasks.
"""

import random
import shutil
from contextlib import closing
from functools import partial
from itertools import count

import numpy as np
import pytest
from sqlalchemy import event

from tests.pages import comparable
from tests.planted import VERSION, InProcess, entry_of, hands_of, plant, signatures, store
from tests.visiting import Visitor
from whosehand import Choice, settings
from whosehand.blobs.folder import FolderStore
from whosehand.catalogue import reference_sets, tokens
from whosehand.catalogue import signatures as stored_signatures
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.pages import key_of
from whosehand.catalogue.signatures import SignatureStatus
from whosehand.curation.backup import back_up, restore
from whosehand.errors import Unreachable
from whosehand.methods.strokes.stored_passages import as_arrays
from whosehand.pipeline import execute, planning
from whosehand.pipeline.large import audit, group, hands, passages, similar, tables
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.packing import pack
from whosehand.questions import PASSAGES
from whosehand.records.entries import Entry
from whosehand.records.jobs import Options, Request
from whosehand.shards import table
from whosehand.stores import Stores
from whosehand_services.app import create_app

PAGES = 300
HANDS = hands_of(PAGES)
BLANK = 7
SIGNED = [None if number == BLANK else each for number, each in enumerate(signatures(HANDS))]
LABELS = [f"writer-{hand}" for hand in HANDS]


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(settings, "IN_MEMORY", 100)
    monkeypatch.setattr(table, "SLOTS_PER_SHARD", 128)
    monkeypatch.setattr(hands, "BLOCK", 64)
    monkeypatch.setattr(hands, "_GROUPS_PER_TASK", 128)
    monkeypatch.setattr(group, "_PAGES_PER_TASK", 128)
    monkeypatch.setattr(similar, "_FINDS_PER_TASK", 6_000)
    monkeypatch.setattr(audit, "_REFERENCES_PER_TASK", 128)
    monkeypatch.setattr(passages, "_PLACED_PER_TASK", 128)


@pytest.fixture
def make(tmp_path):
    """Makes an empty archive in a folder of its own, or with the catalogue at an address."""
    made, numbers = [], count()

    def new(url=None, **how):
        (folder := tmp_path / str(next(numbers))).mkdir()
        catalogue = Catalogue(url or f"sqlite:///{folder}/catalogue.sqlite", durable=False)
        catalogue.migrate()
        made.append(InProcess(Stores(catalogue, FolderStore(folder / "blobs"), folder / "shards"), **how))
        return made[-1]

    yield new
    for archive in made:
        archive.close()


def filled(archive, signed=SIGNED, labels=None):
    plant(archive.stores.catalogue, signed, labels)
    return archive


def in_memory(monkeypatch, ask):
    with monkeypatch.context() as patched:
        patched.setattr(settings, "IN_MEMORY", 10**6)
        return ask()


def id_of(number):
    return entry_of(number).id


def in_shards(archive, number):
    """Whether any file of the shards holds a page's vector, or its key."""
    vector = tables._fixed(SIGNED[number]["vector"].astype(np.float32)).tobytes()[:64]
    key = key_of(entry_of(number)).encode()
    files = [path.read_bytes() for path in archive.stores.shards.rglob("*") if path.is_file()]
    return [any(trace in content for content in files) for trace in (vector, key)]


def test_similar_gives_the_matches_that_it_gives_in_memory(make, url, monkeypatch):
    archive = filled(make(url))
    large, small = (
        archive.ask("similar", 0, BLANK, 150, 299, rerank=False),
        in_memory(monkeypatch, lambda: archive.ask("similar", 0, BLANK, 150, 299, rerank=False)),
    )
    assert "search_pages" in archive.steps
    assert [(row.id, row.rank, row.match_id, row.reason) for row in large] == [
        (r.id, r.rank, r.match_id, r.reason) for r in small
    ]
    assert [row.score or 0 for row in large] == pytest.approx([row.score or 0 for row in small], abs=2e-4)
    assert large.job.account == small.job.account == {"read": 3, "too_little_writing": 1}


def test_re_ranking_puts_a_hand_first(make):
    rows = filled(make()).ask("similar", *range(8, PAGES, 10), top=3)
    sizes, hand_of = np.bincount(HANDS), {id_of(number): hand for number, hand in enumerate(HANDS)}
    assert len(rows) == 90
    assert all(hand_of[row.id] == hand_of[row.match_id] for row in rows if row.rank and sizes[hand_of[row.id]] > 4)


def test_group_finds_the_hands_that_it_finds_in_memory_and_keeps_their_names(make, url, monkeypatch):
    archive = filled(make(url))
    large = archive.ask("group")
    assert archive.steps.count("join_groups") > 2
    assert comparable(large) == comparable(in_memory(monkeypatch, lambda: filled(make()).ask("group")))
    archive.decide(Choice(action="name", hands=[large[0].hand], writer="Hugo", person="tester"))
    plant(archive.stores.catalogue, signatures([HANDS[0], 999], PAGES), first=PAGES)
    old_hand, new_hand = archive.ask("group", PAGES, PAGES + 1)
    assert (old_hand.hand, old_hand.writer) == (large[0].hand, "Hugo")
    assert new_hand.hand not in {row.hand for row in large}


def spoilt():
    """Pages with one wrong label, one writer under two names, and one page that was scanned twice."""
    labels, largest = [*LABELS, LABELS[20]], np.flatnonzero(np.bincount(HANDS).argmax() == HANDS)
    labels[100] = LABELS[200]
    for number in largest[::2]:
        labels[number] = "alias"
    return [*SIGNED, SIGNED[20]], labels


def test_audit_finds_what_it_finds_in_memory(make, url, monkeypatch):
    archive = filled(make(url), *spoilt())
    archive.start(Request(kind="add", scans=[entry_of(50).model_copy(update={"source": "copy.jpg", "id": None})]))
    large, small = archive.ask("audit"), in_memory(monkeypatch, lambda: archive.ask("audit"))
    assert archive.steps.count("check_references") == 3
    assert (large[0].id, large[0].other_id) == (id_of(50), "copy.jpg")
    assert {row.kind for row in large} == {"duplicate", "same_writer", "doubtful_label"}
    example = {"other_id"}  # either of two writers who may be one has many references that would serve
    assert [row.model_dump(exclude=example) for row in large] == [row.model_dump(exclude=example) for row in small]
    assert (large.job.account, large.job.unused) == (small.job.account, small.job.unused)


def test_audit_finds_a_second_scan_of_any_of_a_writer_s_many_references(make):
    signed = list(signatures([0] * 60))
    rows = filled(make(), [*signed, *signed], ["Hugo"] * 120).ask("audit")
    assert [(row.kind, row.id, row.other_id) for row in rows] == [
        ("duplicate", id_of(60 + n), id_of(n)) for n in range(60)
    ]


def test_identify_names_whom_it_names_in_memory_and_follows_the_references(make, url, monkeypatch):
    archive, asked = filled(make(url), labels=LABELS), [0, *range(PAGES, PAGES + 6)]
    plant(archive.stores.catalogue, signatures([*HANDS[[30, 130, 230]], 900, 901, 900], PAGES), first=PAGES)
    large, small = archive.ask("identify", *asked), in_memory(monkeypatch, lambda: archive.ask("identify", *asked))
    assert (
        [row.writer for row in large]
        == [row.writer for row in small]
        == [*np.take(LABELS, [0, 30, 130, 230]), *[None] * 3]
    )
    assert [row.confidence or 0 for row in large] == pytest.approx([row.confidence or 0 for row in small], abs=0.05)
    assert large[0].candidates[0].reference != large[0].key
    assert (large[1].references, large.job.unused) == (small[1].references, small.job.unused)
    archive.decide(Choice(action="name", pages=[id_of(PAGES + 3)], writer="newcomer", reference=True, person="tester"))
    assert archive.ask("identify", PAGES + 5)[0].nearest == "newcomer"
    archive.remove(id_of(PAGES + 3))
    assert archive.ask("identify", PAGES + 5)[0].nearest != "newcomer"


def test_a_worker_reads_again_only_the_references_that_share_a_part_with_one_that_is_gone(make, monkeypatch):
    monkeypatch.setattr(reference_sets, "_PER_PART", 32)
    archive, read, load = filled(make(), labels=LABELS), [], reference_sets.load_part
    first = archive.ask("identify", 0)[0].candidates[0].reference
    gone = next(number for number in range(PAGES) if key_of(entry_of(number)) == first)
    archive.remove(id_of(gone))
    monkeypatch.setattr(reference_sets, "load_part", lambda *given: read.append(load(*given)) or read[-1])
    (row,) = archive.ask("identify", 0)
    assert [{label.key[0] for label in part} for part in read] == [{first[0]}]
    assert (row.candidates[0].writer, row.candidates[0].reference == first) == (LABELS[0], False)
    with closing(InProcess(archive.stores)) as restarted:
        assert comparable(restarted.ask("identify", 0)) == comparable([row])


def test_a_worker_follows_a_reference_whose_signature_was_made_again(make):
    archive, key = filled(make(), labels=LABELS), key_of(entry_of(200))
    before = archive.ask("identify", 201)
    with archive.stores.catalogue.writing() as connection:
        stored_signatures.drop(connection, [(key, VERSION)])
        store(connection, VERSION, {key: SIGNED[200]})
    assert HANDS[200] == HANDS[201]
    assert comparable(archive.ask("identify", 201)) == comparable(before)


def with_notes(archive):
    """Give pages 10 and 20 a note by the hand of page 200, and pages 30 and 40 one by a hand that has no page."""
    notes = dict(zip((10, 20, 30, 40), signatures([HANDS[200]] * 2 + [900] * 2, 1000), strict=True))
    frame = {"boxes": np.array([[0, 0, 90, 90], [100, 0, 20, 20]]), "frame": np.array([200.0, 200, 0])}
    divided = [
        each and ({**as_arrays([each, notes[n]]), **frame} if n in notes else {"turned": each["turned"]})
        for n, each in enumerate(SIGNED)
    ]
    keys = plant(archive.stores.catalogue, SIGNED)
    with archive.stores.catalogue.writing() as connection:
        store(connection, PASSAGES.version(VERSION), dict(zip(keys, divided, strict=True)))
    return archive


def test_find_and_passages_give_what_they_give_in_memory(make, url, monkeypatch):
    archive = with_notes(make(url))
    archive.decide(Choice(action="name", pages=[id_of(200)], writer="Hugo", reference=True, person="tester"))

    def ask():
        among = Request(
            kind="find", scans=[entry_of(200)], among=list(map(entry_of, range(150))), options=Options(top=2)
        )
        return archive.ask("find", 200, top=40), archive.results(archive.start(among)), archive.ask("passages")

    (found, among, divided), small = ask(), in_memory(monkeypatch, ask)
    assert {"search_passages", "place_passages"} <= set(archive.steps)
    assert [comparable(rows) for rows in (found, among, divided)] == list(map(comparable, small))
    assert {(row.id, row.passage) for row in among} == {(id_of(10), 2), (id_of(20), 2)}
    hand_of = {(row.id, row.passage): row.hand for row in divided}
    assert hand_of[id_of(10), 2] == hand_of[id_of(200), 1]
    assert list(hand_of.values()).count(hand_of[id_of(30), 2]) == 2


def test_of_two_like_scribes_on_a_page_the_nearer_keeps_the_letter_as_in_memory(make, monkeypatch):
    (own, main, note), (stranger,) = signatures([HANDS[0]] * 3, 1000), signatures([900], 2000)
    blend = own["vector"].astype(np.float32) + 0.8 * stranger["vector"]
    main["vector"] = (blend / np.linalg.norm(blend)).astype(np.float16)
    keys = plant((archive := make()).stores.catalogue, signed := [*SIGNED[:120], main])
    divided = [*(each and {"turned": each["turned"]} for each in signed[:-1]), as_arrays([main, note])]
    with archive.stores.catalogue.writing() as connection:
        store(connection, PASSAGES.version(VERSION), dict(zip(keys, divided, strict=True)))
    large, small = archive.ask("passages"), in_memory(monkeypatch, lambda: archive.ask("passages"))
    assert small[-1].hand == small[0].hand != small[-2].hand
    assert comparable(large) == comparable(small)


def test_the_review_pages_count_the_parts_of_passages_by_its_rows(make):
    job = (archive := with_notes(make())).ask("passages").job
    with archive.stores.catalogue.writing() as connection:
        _, token = tokens.create(connection, "desk", writable=False)
    last = Visitor(create_app(archive), token).open(f"/jobs/{job.id}?part=99")
    assert last.xpath("//tbody/tr/th")[-1].text_content() == id_of(PAGES - 1)


def test_rows_depend_neither_on_the_workers_nor_on_the_order_in_which_pages_were_signed(make):
    def ask(archive):
        asked = [("similar", 5, 250), ("find", 5), ("group",), ("audit",), ("identify", 5, 250)]
        return [comparable(archive.ask(*question)) for question in asked]

    (signed, labels), backwards = spoilt(), make(choose=random.Random(0).choice, workers=3)
    for first in (200, 100, 0):
        end = first + 100 + (first == 200)
        plant(backwards.stores.catalogue, signed[first:end], labels[first:end], first)
    assert ask(backwards) == ask(filled(make(), signed, labels))


@pytest.mark.parametrize(
    "question", [("similar", "rank_matches", 1), ("group", "list_members", 1), ("group", "merge_blocks", 0)]
)
def test_a_job_that_is_cancelled_midway_accounts_for_every_page_and_can_be_retried(make, question):
    kind, step, times = question
    archive = filled(
        make(choose=lambda ready: None if ready[0].step == step and archive.steps.count(step) == times else ready[0])
    )
    job = archive.cancel(archive.start(Request(kind=kind, options=Options(top=2, rerank=False))).id)
    assert (sum(job.account.values()), job.account["failed"] < PAGES) == (PAGES, bool(times))
    archive.choose = lambda ready: ready[0]
    retried = archive.results(archive.retry(job.id))
    assert retried.job.account == {"read": PAGES - 1, "too_little_writing": 1}
    assert comparable(retried) == comparable(archive.ask(kind, top=2, rerank=False))


def sign_again(archive, number, is_read=True):
    """Sign a page as another job would, or have that fail."""
    key, status = key_of(entry_of(number)), SignatureStatus("read" if is_read else "failed")
    with archive.stores.catalogue.writing() as connection:
        for version in (VERSION, PASSAGES.version(VERSION)):
            stored_signatures.drop(connection, [(key, version)])
            stored_signatures.put(connection, key, version, status, pack(SIGNED[number]) if is_read else None)


def stopped_before(archive, step, request, times=0):
    """Start a job, and run it until a step that has been run so many times is next."""
    archive.choose = lambda ready: None if ready[0].step == step and archive.steps.count(step) == times else ready[0]
    job = archive.start(request)
    archive.choose = lambda ready: ready[0]
    assert archive.job(job.id).state == "running"
    return job


@pytest.mark.parametrize(
    "question",
    [
        ("similar", "rank_matches", 0, False),
        ("group", "list_members", 0, False),
        ("audit", "list_findings", 0, False),
        ("audit", "check_references", 0, True),
        ("passages", "list_passages", 0, False),
    ],
)
def test_a_page_that_another_job_signs_midway_gets_its_answer(make, question):
    kind, step, times, was_read = question
    archive, scans = with_notes(make()), [entry_of(n, LABELS[200 if n == 1 else n]) for n in range(120)]
    request = Request(kind=kind, scans=scans, options=Options(top=1, rerank=False))
    sign_again(archive, 1, was_read)
    job = stopped_before(archive, step, request, times)
    sign_again(archive, 1)
    archive.resume()
    assert archive.job(job.id).state == "done", archive.job(job.id).error
    assert comparable(archive.results(job)) == comparable(archive.results(archive.start(request)))


def test_asking_another_job_again_does_not_send_one_with_a_failed_page_back_to_its_start(make):
    archive = filled(make(), SIGNED[:120])
    sign_again(archive, 1, is_read=False)
    other, job = archive.ask("compare", 2, 3).job, stopped_before(archive, "list_members", Request(kind="group"))
    archive.rerun(other.id)
    archive.resume()
    assert (archive.job(job.id).account["failed"], archive.steps.count("store_hands")) == (1, 1)


def test_a_letter_stands_for_one_hand_though_passages_went_back_to_its_start(make):
    archive, request = with_notes(make()), Request(kind="passages", scans=list(map(entry_of, [299, *range(250)])))
    sign_again(archive, 299, is_read=False)
    job = stopped_before(archive, "list_passages", request, 1)
    sign_again(archive, 299)
    with archive.stores.catalogue.writing() as connection:
        planning.restart(connection, job)
    archive.resume()
    assert comparable(archive.results(job)) == comparable(archive.results(archive.start(request)))


@pytest.mark.parametrize("question", [("similar", "rank_matches"), ("find", "rank_places")])
def test_a_match_that_is_removed_just_before_the_rows_are_stored_is_left_out(make, url, monkeypatch, question):
    def step_and_remove(*given):
        outcome = step(*given)
        if doomed:
            archive.remove(doomed.pop())
        return outcome

    (kind, name), archive = question, filled(make(url), SIGNED[:120])
    best = archive.ask(kind, 0)[0]
    step, doomed = execute._STEPS[name], [getattr(best, "match_id", best.id)]
    monkeypatch.setitem(execute._STEPS, name, step_and_remove)
    disturbed, calm = (comparable(archive.ask(kind, 0, rerank=False)) for _ in range(2))
    assert (disturbed, doomed) == (calm, [])


def test_find_looks_past_any_number_of_copies_of_the_sample(make, monkeypatch):
    archive = filled(make(), [*SIGNED[:60], *[SIGNED[0]] * 200])
    found = archive.ask("find", 0)
    assert (len(found), comparable(found)) == (10, comparable(in_memory(monkeypatch, lambda: archive.ask("find", 0))))


def test_find_among_scans_that_all_failed_does_not_search_the_archive(make):
    archive, among = with_notes(make()), [Entry(source=f"{n}.jpg", failure="It is gone.") for n in range(101)]
    found = archive.results(archive.start(Request(kind="find", scans=[entry_of(200)], among=among)))
    assert (len(found), len(found.job.unused)) == (0, 101)


def test_passages_is_not_stopped_by_the_lost_signature_of_a_page_that_it_does_not_ask_about(make, monkeypatch):
    archive, key = with_notes(make()), key_of(entry_of(299))
    with archive.stores.catalogue.writing() as connection:
        stored_signatures.drop(connection, [(key, VERSION)])
    signing = Outcome([partial(store, version=VERSION, signed={key: SIGNED[299]})])  # a planted page has no scan
    monkeypatch.setitem(execute._STEPS, "sign_page", lambda *_: signing)
    assert archive.ask("passages", *range(120)).job.account == {"read": 119, "too_little_writing": 1}


def test_asking_again_about_one_page_takes_sqlite_no_more_steps_in_a_larger_archive(make):
    def steps(size):
        archive, counter = filled(make(), signatures(range(size))), count()
        job = archive.ask("compare", 0, 1).job

        @event.listens_for(archive.stores.catalogue._engine, "checkout")
        def count_steps(connection, *_):
            connection.set_progress_handler(lambda: next(counter) < 0, 1)

        assert archive.wait(archive.rerun(job.id)).state == "done"
        return next(counter)

    assert 0 < steps(1_000) < 1.1 * steps(10)


def test_erasure_reaches_the_shards_and_what_was_learnt_from_the_page(make, url):
    archive = filled(make(url))
    (nearest, *_), _, _ = archive.ask("similar", 0), archive.ask("group"), archive.ask("find", 0)
    number = next(number for number in range(PAGES) if id_of(number) == nearest.match_id)
    assert in_shards(archive, number) == [True, True]
    archive.remove(nearest.match_id)
    assert (in_shards(archive, number), in_shards(archive, 0)) == ([False, False], [True, True])
    assert not list(archive.stores.shards.glob("*/embedded-*"))
    assert nearest.match_id not in {row.match_id for row in archive.ask("similar", 0)} | {
        row.id for row in archive.ask("find", 0)
    }


def test_a_new_page_is_appended_and_nothing_else_is_written_again(make, monkeypatch):
    for module in (tables, similar):
        monkeypatch.setattr(module, "SAMPLE", 100)
    archive = filled(make())
    archive.ask("similar", 0)
    before = {path: (path.stat().st_ino, path.read_bytes()) for path in archive.stores.shards.rglob("vector")}
    plant(archive.stores.catalogue, [SIGNED[0]], first=PAGES)
    assert archive.ask("similar", 0)[0].match_id == id_of(PAGES)
    assert all(
        path.stat().st_ino == inode and path.read_bytes().startswith(old) for path, (inode, old) in before.items()
    )


@pytest.mark.parametrize("damage", ["deleted", "cut short", "half appended", "state lost", "another archive's"])
def test_shards_are_rebuilt_from_the_catalogue(make, damage):
    archive = filled(make())
    rows, folder = comparable(archive.ask("find", 0)), archive.stores.shards
    for path in folder.rglob("bytes"):
        path.write_bytes(
            {"cut short": path.read_bytes()[:5000], "half appended": path.read_bytes() + b"?"}.get(
                damage, path.read_bytes()
            )
        )
        if damage == "state lost":
            path.with_name("state").write_text("{")
    if damage in ("deleted", "another archive's"):
        shutil.rmtree(folder)
    if damage == "another archive's":
        plant((other := make()).stores.catalogue, signatures(HANDS, 500), first=500)
        other.ask("find", 500)
        shutil.copytree(other.stores.shards, folder)
    with closing(InProcess(archive.stores)) as restarted:
        assert comparable(restarted.ask("find", 0)) == rows


@pytest.mark.parametrize("put_back", [restore, back_up], ids=["restored", "copied by hand"])
def test_shards_follow_an_older_catalogue_whose_later_pages_come_again_in_another_order(make, url, put_back):
    def add_and_identify(archive, numbers):
        for number in numbers:
            plant(archive.stores.catalogue, [SIGNED[number]], [LABELS[number]], number)
        plant(archive.stores.catalogue, signatures(HANDS[[150, 200]], PAGES), first=PAGES)
        return [row.nearest for row in archive.ask("identify", PAGES, PAGES + 1)]

    lost, copy, restored = filled(make(), SIGNED[:110], LABELS), make(), make(url)
    back_up(lost.stores, copy.stores)
    assert add_and_identify(lost, [150, 200]) == [LABELS[150], LABELS[200]]
    lost.stores.erase_from_shards()  # as a worker does every few seconds
    shutil.copytree(lost.stores.shards, restored.stores.shards)
    put_back(copy.stores, restored.stores)
    assert put_back is back_up or in_shards(restored, 150) == [False, False]
    assert add_and_identify(restored, [200, 150]) == [LABELS[150], LABELS[200]]


def test_a_folder_that_cannot_hold_shards_is_named_and_fails_no_job(make):
    archive = filled(make())
    archive.stores.shards.touch()
    with pytest.raises(Unreachable, match="The shards in"):
        archive.ask("find", 0)
    archive.stores.shards.unlink()
    archive.resume()
    assert archive.jobs(1)[0].state == "done"
