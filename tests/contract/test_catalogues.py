"""What every catalogue must do: SQLite, and PostgreSQL."""

import random
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from subprocess import PIPE, Popen

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, make_url, select, text, update

from tests.servers import free_ports
from whosehand.catalogue import database, jobs, metrics, outbox, scans, schema, tasks
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.tasks import NewTask
from whosehand.errors import TooLarge, Unreachable, UnusableInput, UsageError
from whosehand.records.jobs import Request


@pytest.fixture
def catalogue(url):
    with closing(Catalogue(url)) as opened:
        opened.migrate()
        yield opened


def at_once(count, work):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, range(count)))


def write(catalogue, function, *arguments):
    with catalogue.writing() as connection:
        return function(connection, *arguments)


def plant(catalogue, children, urgent=False):
    """A job with a reducer over so many tasks. Returns its id and theirs."""
    with catalogue.writing() as connection:
        job_id, _ = jobs.create(connection, Request(kind="group"), uuid.uuid4().hex, None)
        tasks.create_root(
            connection, job_id, NewTask("reduce"), [NewTask("map", str(n)) for n in range(children)], urgent
        )
        jobs.advance(connection, job_id, total=children)
        return job_id, [task.id for task in tasks.ready(connection, job_id, children)]


def take(catalogue, urgent, limit):
    return write(catalogue, outbox.take, write(catalogue, outbox.next_jobs, urgent, limit), urgent, limit)


def test_the_migrations_reach_the_declared_schema(catalogue):
    settings = Config()
    settings.set_main_option("script_location", "whosehand.catalogue:migrations")
    assert ScriptDirectory.from_config(settings).get_heads() == [database.REVISION]
    with catalogue.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == database.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_several_processes_may_migrate_at_once(url):
    address = make_url(url).render_as_string(hide_password=False)
    script = (
        "import sys, alembic.command; from whosehand.catalogue.database import Catalogue; "
        "print(flush=True); Catalogue(input()).migrate()"
    )
    starts = [Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE, text=True, bufsize=1) for _ in range(3)]
    for start in starts:
        start.stdout.readline()
    for start in starts:
        start.stdin.write(f"{address}\n")
    assert [(start.communicate(), start.returncode)[1] for start in starts] == [0, 0, 0]


def test_a_catalogue_from_a_newer_release_is_refused(catalogue):
    with catalogue.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UnusableInput, match="newer whosehand"):
        catalogue.migrate()


def test_a_transaction_is_all_or_nothing(catalogue):
    with pytest.raises(KeyError), catalogue.writing() as connection:
        scans.add(connection, "a", 5 * 2**30)
        raise KeyError
    assert write(catalogue, scans.checksums) == set()


def test_an_upsert_changes_only_the_named_columns(catalogue):
    write(catalogue, database.upsert, schema.scans, [{"checksum": "a", "size": 1, "page_count": 1}])
    write(catalogue, database.upsert, schema.scans, [{"checksum": "a", "size": 2, "page_count": 2}])
    write(catalogue, database.upsert, schema.scans, [{"checksum": "a", "size": 3, "page_count": 3}], "page_count")
    with catalogue.reading() as connection:
        assert connection.execute(select(schema.scans)).all() == [("a", 1, 3, None)]


def test_a_lock_admits_one_transaction_at_a_time(catalogue):
    def count_on(_):
        with catalogue.writing() as connection:
            database.lock(connection, "counter")
            so_far = connection.scalar(select(func.count()).select_from(schema.scans))
            time.sleep(0.005)
            scans.add(connection, str(so_far), 0)

    at_once(16, count_on)
    assert write(catalogue, scans.checksums) == {str(n) for n in range(16)}


def test_a_snapshot_sees_no_later_change_and_holds_none_up(catalogue):
    with catalogue.snapshot() as connection:
        assert scans.checksums(connection) == set()
        write(catalogue, scans.add, "a", 1)
        assert scans.checksums(connection) == set()


@pytest.mark.parametrize("key", [None, "key"])
def test_a_request_repeated_at_once_makes_one_job(catalogue, key):
    made = at_once(8, lambda _: write(catalogue, jobs.create, Request(kind="group"), "fingerprint", key))
    assert len({job_id for job_id, _ in made}) == sum(is_new for _, is_new in made) == 1


def test_one_worker_gets_a_task_and_the_last_child_releases_the_reducer_once(catalogue):
    _, ids = plant(catalogue, 20)

    def run(number):
        if task := write(catalogue, tasks.claim, ids[number // 2]):
            with catalogue.writing() as connection:
                assert tasks.lock_if_leased(connection, task)
                return tasks.finish(connection, task, task.subject.encode())
        return None

    ends = [released for released in at_once(40, run) if released is not None]
    [reducer] = [task for released in ends for task in released]
    assert len(ends) == 20
    outputs = write(catalogue, tasks.outputs, write(catalogue, tasks.claim, reducer.id))
    assert outputs == [(str(n).encode(), None) for n in range(20)]


def test_a_lapsed_lease_passes_on_and_its_late_holder_commits_nothing(catalogue):
    _, [task_id] = plant(catalogue, 1)
    take(catalogue, False, 1)
    first = write(catalogue, tasks.claim, task_id)
    assert write(catalogue, tasks.free_lapsed) == []
    with catalogue.writing() as connection:
        connection.execute(update(schema.tasks).values(lease_until=time.time() - 1))
    assert [task.id for task in write(catalogue, tasks.free_lapsed)] == [task_id]
    assert [task.id for task in take(catalogue, False, 1)] == [task_id]
    second = write(catalogue, tasks.claim, task_id)
    assert (first.attempts, second.attempts) == (1, 2)
    assert (write(catalogue, tasks.lock_if_leased, first), write(catalogue, tasks.lock_if_leased, second)) == (
        False,
        True,
    )


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_sqlite_waits_for_the_disk_again_after_a_write_that_need_not(catalogue):
    def synchronous(**how):
        with catalogue.writing(**how) as connection:
            return ("off", "normal", "full")[connection.exec_driver_sql("PRAGMA synchronous").scalar()]

    assert [synchronous(), synchronous(durable=False), synchronous()] == ["full", "normal", "full"]


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_leases_go_by_the_catalogue_whatever_a_machine_takes_the_time_to_be(catalogue, monkeypatch):
    def set_clock(hours):
        monkeypatch.setattr(time, "time", lambda: true_time() + 3600 * hours)

    true_time, (job_id, [task_id, other_id]) = time.time, plant(catalogue, 2)
    set_clock(-5)
    take(catalogue, False, 2)
    task = write(catalogue, tasks.claim, task_id)
    assert write(catalogue, tasks.renew, task)
    set_clock(5)
    with catalogue.writing() as connection:
        until = connection.scalar(select(schema.tasks.c.lease_until).filter_by(id=task_id))
        assert abs(until - true_time()) < 3600
        connection.execute(update(schema.tasks).values(lease_until=true_time() + 3600))
    assert (write(catalogue, tasks.free_lapsed), write(catalogue, tasks.claim, task_id)) == ([], None)
    assert [(each.id, 0 <= each.age < 3600) for each in write(catalogue, outbox.sent, False)] == [(other_id, True)]
    set_clock(-5)
    with catalogue.writing() as connection:
        connection.execute(update(schema.tasks).values(lease_until=true_time() - 1))
    assert [each.job_id for each in write(catalogue, tasks.free_lapsed)] == [job_id]


def test_an_outage_does_not_count_as_an_attempt(catalogue):
    _, [task_id] = plant(catalogue, 1)
    write(catalogue, tasks.release, write(catalogue, tasks.claim, task_id))
    assert write(catalogue, tasks.claim, task_id).attempts == 1


def test_the_job_with_least_left_is_sent_first_and_its_deepest_tasks_first(catalogue):
    (_, large), (_, small), (_, urgent) = plant(catalogue, 9), plant(catalogue, 3), plant(catalogue, 1, urgent=True)
    parent = write(catalogue, tasks.claim, small[2])
    deeper = write(catalogue, tasks.fan_out, parent, [NewTask("part")] * 2, NewTask("join"), False)
    assert [task.id for task in take(catalogue, False, 6)] == [*(task.id for task in deeper), *small[:2], *large[:2]]
    assert [task.id for task in take(catalogue, True, 6)] == urgent
    assert [task.id for task in take(catalogue, False, 99)] == large[2:]


def test_a_task_is_sent_once_until_it_is_known_to_be_lost(catalogue):
    _, ids = plant(catalogue, 40)
    assert sorted(task.id for taken in at_once(16, lambda _: take(catalogue, False, 5)) for task in taken) == ids
    write(catalogue, tasks.claim, ids[0])
    assert sorted(task.id for task in write(catalogue, outbox.sent, False)) == ids[1:]
    write(catalogue, outbox.unsend, ids[:3])
    assert [task.id for task in take(catalogue, False, 99)] == ids[1:3]


def test_no_step_time_is_lost_between_workers(catalogue):
    at_once(16, lambda n: write(catalogue, metrics.count_run, "step", 0.25 if n % 2 else 5000.0))
    runs, seconds = write(catalogue, metrics.times)["step"]
    assert (runs[metrics.BOUNDS.index(0.3)], runs[-1], sum(runs), seconds) == (8, 8, 16, 40_002)


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_a_large_job_after_small_ones_is_not_scanned_for_each_task(catalogue):
    _, few = plant(catalogue, 20)
    write(catalogue, lambda connection: connection.execute(text("ANALYZE")))
    for task_id in few:
        write(catalogue, tasks.claim, task_id)
    _, many = plant(catalogue, 3000)
    rows_scanned = text("SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'tasks'")
    with catalogue.writing() as connection:
        before = connection.scalar(rows_scanned)
        tasks.claim(connection, many[-1])
        assert connection.scalar(rows_scanned) == before


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_a_value_too_long_for_an_index_is_no_outage(catalogue):
    with pytest.raises(TooLarge):
        write(catalogue, scans.add, random.Random(0).randbytes(4000).hex(), 1)


def test_a_database_that_is_away_is_unreachable_and_its_password_is_not_shown(tmp_path):
    for address in (f"sqlite:///{tmp_path}/no/file", f"postgresql://user:not-shown@127.0.0.1:{free_ports(1)[0]}/db"):
        with pytest.raises(Unreachable) as raised:
            Catalogue(address).migrate()
        assert "not-shown" not in str(raised.value)


def test_a_full_disk_is_unreachable(tmp_path):
    with closing(Catalogue.at(tmp_path / "catalogue.sqlite")) as small:
        small.migrate()
        with pytest.raises(Unreachable, match="full"), small.writing() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count=1")
            scans.add(connection, "a" * 100_000, 1)


@pytest.mark.parametrize("first_key", [None, "other"])
def test_a_key_that_was_answered_with_a_running_job_is_remembered(catalogue, first_key):
    request = Request(kind="group")
    job_id, _ = write(catalogue, jobs.create, request, "same", first_key)
    assert write(catalogue, jobs.create, request, "same", "mine") == (job_id, False)
    write(catalogue, jobs.end, job_id, "done")
    assert write(catalogue, jobs.create, request, "same", "mine") == (job_id, False)
    with pytest.raises(UsageError, match="was used for a different request"):
        write(catalogue, jobs.create, request, "different", "mine")
    assert write(catalogue, jobs.create, request, "same", "new")[1]
