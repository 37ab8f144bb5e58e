"""Faults on real processes. Each strikes while both workers are in the middle of a page, in the middle of a batch."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest
from minio import MinioAdmin
from minio.credentials import StaticProvider
from sqlalchemy import select, update

from tests.pages import comparable
from tests.servers import eventually
from whosehand import Client
from whosehand.catalogue import outbox, schema, tasks
from whosehand.errors import Unreachable
from whosehand.settings import MAX_ATTEMPTS
from whosehand_workers.dispatcher import BATCH, Dispatcher
from whosehand_workers.queues import Queues

RESUMES_WITHIN = 60


class Run:
    """A job that is held at two of its pages, after five are done.

    Several dispatchers may overtake one another, so which pages those are is left to the workers.
    """

    def __init__(self, deployment, batch):
        self._deployment, self._batch, self._traps = deployment, batch, deployment.traps
        self._passed = []
        self._traps.hold(*batch.scans)
        self.job = deployment.client.submit("identify", batch.asked, batch.known)
        for _ in range(5):
            self.let_pass(eventually(self.waiting)[0])
        eventually(lambda: len(self.waiting()) == 2)
        self.held = self.waiting()
        self.children = [psutil.Process(self._traps.openers(scan)[0]) for scan in self.held]
        self._traps.release(*self.unread())
        assert 0 < self.done() < len(batch.scans) / 2

    def waiting(self):
        """The scans that a worker has come to, less those that were let pass."""
        return [scan for scan in self._batch.scans if self._traps.openers(scan) and scan not in self._passed]

    def unread(self):
        return [scan for scan in self._batch.scans if not self._traps.openers(scan)]

    def let_pass(self, scan):
        self._passed.append(scan)
        self._traps.release(scan)

    def done(self):
        return self._deployment.client.job(self.job.id).done

    def release(self):
        self._traps.release(*self.held)

    def meets_the_outage(self):
        """Let the workers go on, and wait until both have found that they cannot."""
        held_up = f"job={self.job.id} step=read_scan subject={{}} is held up"
        self.release()
        positions = [self._batch.scans.index(scan) for scan in self.held]
        eventually(lambda: all(held_up.format(position) in self._deployment.log() for position in positions))

    def takes_up(self, scan):
        """Wait for a second attempt at a page."""
        eventually(lambda: len(self._traps.openers(scan)) >= 2, RESUMES_WITHIN)

    def ends_undisturbed(self):
        self.release()
        ends_undisturbed(self._deployment, self._batch, self.job)


def ends_undisturbed(deployment, batch, job):
    eventually(lambda: deployment.client.job(job.id).state != "running")
    results = deployment.client.results(job)
    assert comparable(results) == batch.rows
    assert sum(results.job.account.values()) == len(batch.scans)
    assert results.job.done == results.job.total
    assert deployment.client.check() == []
    with deployment.stores.catalogue.reading() as connection:
        assert connection.execute(select(schema.tasks)).all() == []


@pytest.fixture
def run(deployment, batch):
    return Run(deployment, batch)


def test_a_pool_child_is_killed(run):
    run.children[0].kill()
    run.release()
    run.takes_up(run.held[0])
    run.ends_undisturbed()


def test_a_whole_worker_is_killed_and_stays_away(deployment, run):
    with deployment.down("worker-1"):
        [orphan] = eventually(lambda: [child for child in run.children if _has_ended(child)])
        run.release()
        run.takes_up(run.held[run.children.index(orphan)])
        run.ends_undisturbed()


def test_workers_are_stopped_and_others_added(deployment, batch, run):
    with deployment.down("worker-1", "worker-2", blow=signal.SIGTERM) as workers:
        run.release()
        eventually(lambda: not any(worker.is_running() for worker in workers))
        assert run.done() < len(batch.scans)
    run.ends_undisturbed()
    assert [len(deployment.traps.openers(scan)) for scan in batch.scans] == [1] * len(batch.scans)


def test_the_intake_is_killed_while_a_client_waits(deployment, batch, run):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(deployment.client.results, run.job)
        with deployment.down("intake"):
            run.release()
            eventually(lambda: f"job={run.job.id} step=close_job" in deployment.log())
            assert not waiting.done()
        assert comparable(waiting.result(RESUMES_WITHIN)) == batch.rows
    run.ends_undisturbed()


def test_the_intake_is_killed_while_scans_are_sent(deployment, batch):
    class Unlucky(Client):
        def store(self, stream, checksum, size):
            if next(uploads, None) == 10:
                os.killpg(intake.pid, signal.SIGKILL)  # gunicorn's master, and the processes that hold the uploads
            super().store(stream, checksum, size)

    uploads, intake = iter(range(11)), deployment.process("intake")
    with Unlucky(deployment.url, deployment.token) as client:
        job = client.submit("identify", batch.asked, batch.known)
    assert not intake.is_running()
    ends_undisturbed(deployment, batch, job)


def test_redis_is_killed_and_comes_back_empty(deployment, batch, run):
    eventually(lambda: deployment.redis.llen("bulk"))
    with deployment.down("redis"):
        run.meets_the_outage()
        done = run.done()
    eventually(lambda: run.done() > done, RESUMES_WITHIN)
    run.ends_undisturbed()


def test_redis_is_wiped(deployment, run):
    eventually(lambda: deployment.redis.llen("bulk"))
    deployment.redis.flushall()
    run.ends_undisturbed()


def test_a_job_is_accepted_while_redis_is_frozen(deployment, batch):
    redis, logged = deployment.process("redis"), len(deployment.log("intake"))
    redis.suspend()
    try:
        job = deployment.client.submit("identify", batch.asked, batch.known)
        assert httpx.get(f"{deployment.url}/readyz", trust_env=False).is_success
        eventually(lambda: "Redis cannot be used" in deployment.log("intake")[logged:])
    finally:
        redis.resume()
    eventually(lambda: deployment.client.job(job.id).done, RESUMES_WITHIN)
    ends_undisturbed(deployment, batch, job)


def test_minio_is_killed(deployment, run):
    with deployment.down("minio"):
        run.meets_the_outage()
        ready = httpx.get(f"{deployment.url}/readyz", trust_env=False)
        assert (ready.status_code, ready.json()) == (503, {"catalogue": "ok", "store": "unreachable"})
    run.takes_up(run.held[0])
    run.ends_undisturbed()


def test_minio_is_frozen(deployment, run):
    minio = deployment.process("minio")
    minio.suspend()
    try:
        run.meets_the_outage()
    finally:
        minio.resume()
    run.takes_up(run.held[0])
    run.ends_undisturbed()


def test_postgresql_is_restarted(deployment, run):
    with deployment.down("postgres", blow=signal.SIGQUIT):  # as a crash does, it leaves the log to be replayed
        run.meets_the_outage()
        assert httpx.get(f"{deployment.url}/readyz", trust_env=False).json()["catalogue"] == "unreachable"
        assert httpx.get(f"{deployment.url}/healthz", trust_env=False).is_success
    run.takes_up(run.held[0])
    run.ends_undisturbed()


def test_every_message_is_duplicated(deployment, batch, run):
    """That includes the tasks that are running, and the reducer that is not yet due."""
    with deployment.stores.catalogue.reading() as connection:
        everything = [tasks.ReadyTask(*row) for row in connection.execute(select(*tasks.READY_COLUMNS))]
    with closing(Queues(deployment.settings.redis_url)) as queues:
        queues.send(everything * 2)
    run.ends_undisturbed()
    assert [len(deployment.traps.openers(scan)) for scan in batch.scans] == [1] * len(batch.scans)


def test_a_page_that_always_kills_its_worker_costs_only_its_own_row(deployment, batch):
    client, poison = deployment.client, batch.scans[3]
    deployment.traps.poison(poison)
    job = client.submit("identify", batch.asked, batch.known)
    rows = comparable(client.results(job))
    failed = rows.pop(3)
    assert rows == batch.rows[:3] + batch.rows[4:]
    assert (failed["source"], failed["verdict"]) == (str(poison), "failed")
    assert "The worker died" in failed["reason"]
    assert len(deployment.traps.openers(poison)) == MAX_ATTEMPTS
    deployment.traps.release(poison)
    ends_undisturbed(deployment, batch, client.retry(job.id))


def test_the_store_is_full(deployment, batch):
    """What is refused is not acknowledged, what was stored is answered, and the rest follows once there is room."""
    settings = deployment.settings
    keys = StaticProvider(settings.store_access_key, settings.store_secret_key)
    admin = MinioAdmin(endpoint=f"127.0.0.1:{deployment.ports['minio']}", credentials=keys, secure=False)
    deployment.client.identify(batch.scans[0], batch.known)
    admin.bucket_quota_set("whosehand", 1)
    with ThreadPoolExecutor() as pool:
        try:
            patient = pool.submit(deployment.client.submit, "identify", batch.asked, batch.known)
            with Client(deployment.url, deployment.token, patience=1) as hasty:
                with pytest.raises(Unreachable, match="quota"):
                    hasty.submit("identify", batch.asked, batch.known)
                assert comparable(hasty.identify(batch.scans[0], batch.known)) == batch.rows[:1]
                assert hasty.check() == []
            assert not patient.done()
        finally:
            admin.bucket_quota_clear("whosehand")
        ends_undisturbed(deployment, batch, patient.result(RESUMES_WITHIN))


def test_a_single_question_overtakes_the_backlog(deployment, batch, run):
    """One worker stays held. The other may read three pages of the backlog, which was queued first, and no more."""
    *backlog, asked = run.unread()
    deployment.traps.hold(*backlog)
    question = deployment.client.submit("identify", asked, batch.known)
    eventually(lambda: deployment.redis.llen("interactive") >= 4)
    run.let_pass(run.held[0])
    allowed = iter(range(3))

    def answered():
        for scan in run.waiting():
            if scan in backlog and next(allowed, None) is not None:
                run.let_pass(scan)
        return deployment.client.job(question.id).state == "done"

    eventually(answered)
    assert comparable(deployment.client.results(question)) == [batch.rows[batch.scans.index(asked)]]
    deployment.traps.release(*batch.scans)
    run.ends_undisturbed()


def test_a_backlog_that_only_waits_is_not_sent_again(deployment, run):
    def queued():
        return [json.loads(message)["headers"]["kwargsrepr"] for message in deployment.redis.lrange("bulk", 0, -1)]

    def has_all_that_was_sent():
        """If so, every message is made old enough to be thought lost."""
        with catalogue.writing() as connection:
            if not len(sent := outbox.sent(connection, urgent=False)) == len(queued()) >= BATCH:
                return False
            theirs = update(schema.tasks).where(schema.tasks.c.id.in_([task.id for task in sent]))
            return connection.execute(theirs.values(sent_at=schema.tasks.c.sent_at - 60)).rowcount

    catalogue = deployment.stores.catalogue
    eventually(has_all_that_was_sent)
    with closing(Queues(deployment.settings.redis_url)) as queues:
        Dispatcher(catalogue, queues).sweep()
    with catalogue.reading() as connection:
        assert sum(task.age > 60 for task in outbox.sent(connection, urgent=False)) >= BATCH
    assert len(set(messages := queued())) == len(messages)
    run.ends_undisturbed()


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
