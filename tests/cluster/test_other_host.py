"""A worker on another host is cut off from the catalogue and the store, keeps its way to Redis, and comes back."""

from dataclasses import replace

from tests.cluster.other_host import other_host
from tests.pages import comparable
from tests.planted import VERSION, entry_of, plant, signatures
from tests.servers import eventually
from whosehand.pipeline.large import tables
from whosehand.pipeline.worker_cache import WorkerCache


def test_its_page_is_taken_over_and_it_works_and_erases_once_it_is_back(deployment, batch, tmp_path):
    client, traps = deployment.client, deployment.traps

    def started(scans):
        """A job, and the scan in the middle of which the other host is held."""
        traps.hold(*scans)
        job, pids = client.submit("identify", scans), {child.pid for child in host.worker.children()}
        return job, eventually(lambda: next((scan for scan in scans if pids & set(traps.openers(scan))), None))

    def holds(key):
        return any(key.encode() in path.read_bytes() for path in host.shards.rglob("key"))

    def has_ended(job, position):
        return f"job={job.id} step=read_scan subject={position} " in host.log()

    client.enrol(batch.known)
    erased, kept = plant(deployment.stores.catalogue, signatures([0, 1]))
    with other_host(deployment, tmp_path) as host:
        tables.vectors(WorkerCache(replace(deployment.stores, shards=host.shards)), VERSION).prepare()
        job, scan = started(batch.scans[:6])
        host.cable(up=False)
        traps.release(*batch.scans)
        client.remove(entry_of(0).id)
        eventually(lambda: client.job(job.id).state != "running", 300)
        assert comparable(client.results(job)) == batch.rows[:6]
        assert len(traps.openers(scan)) >= 2
        assert holds(erased)

        host.cable(up=True)
        eventually(lambda: has_ended(job, batch.scans.index(scan)), 300)
        eventually(lambda: not holds(erased), 300)
        assert holds(kept)
        later, scan = started(batch.scans[6:12])
        traps.release(*batch.scans)
        assert comparable(client.results(later)) == batch.rows[6:12]
        eventually(lambda: has_ended(later, batch.scans.index(scan) - 6))
        assert (comparable(client.results(job)), client.job(job.id).done) == (batch.rows[:6], 6)
