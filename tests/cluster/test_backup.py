"""Back-up and restore, between PostgreSQL with MinIO and an archive folder."""

import io

from tests.pages import comparable, whosehand
from tests.servers import eventually
from whosehand import Archive
from whosehand.blobs.protocol import scan_key
from whosehand.catalogue import tokens
from whosehand.records.decisions import Choice


def name(archive, scan):
    return archive.decide(Choice(action="name", person="tester", pages=(str(scan),), writer="writer-z"))


def test_a_backup_taken_in_the_middle_of_a_job_restores_everything(deployment, batch, tmp_path):
    client, held = deployment.client, batch.scans[4:6]
    ended = client.identify(batch.scans[-1], batch.known).job
    decision, decided = name(client, batch.scans[-1]), list(client.rows(ended))
    with deployment.stores.catalogue.writing() as connection:
        _, secret = tokens.create(connection, "kept", writable=False)
    for scan in held:
        deployment.traps.hold(scan)
    running = client.submit("identify", batch.scans[:10], batch.known)
    eventually(lambda: all(map(deployment.traps.openers, held)))
    assert whosehand("backup", tmp_path, env=deployment.environment).returncode == 0

    refused = whosehand("restore", tmp_path, env=deployment.environment)
    assert (refused.returncode, "already holds" in refused.stderr) == (3, True)
    deployment.reset()
    refused = whosehand("backup", tmp_path, env=deployment.environment)
    assert (refused.returncode, "jobs that the service does not have" in refused.stderr) == (3, True)

    assert whosehand("restore", tmp_path, env=deployment.environment).returncode == 0
    assert comparable(client.results(running)) == batch.rows[:10]
    assert list(client.rows(ended)) == decided
    assert client.decisions() == [decision]
    assert client.check(deep=True) == []
    with Archive(tmp_path, workers=1) as copy:
        assert comparable(copy.results(running)) == batch.rows[:10]
        with copy.stores.catalogue.reading() as connection:
            assert tokens.find(connection, secret).name == "kept"


def test_an_archive_folder_moves_into_a_service_that_has_never_counted_so_far(deployment, batch, tmp_path):
    with Archive(tmp_path, workers=1) as archive:
        archive.identify(batch.scans[0], batch.known)
        with archive.stores.catalogue.writing() as connection:
            connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES ('decisions', 5000)")
        first = name(archive, batch.scans[0])
    assert whosehand("restore", tmp_path, env=deployment.environment).returncode == 0
    assert name(deployment.client, batch.scans[0]).id > first.id > 5000
    assert comparable(deployment.client.identify(batch.scans[1])) == batch.rows[1:2]


def test_a_repeated_backup_follows_erasures_and_keeps_damage_out(deployment, batch, tmp_path):
    def damage(row):
        deployment.stores.blobs.put(scan_key(row.checksum), io.BytesIO(b"rot"), 3)

    client = deployment.client
    erased, copied = client.identify(batch.scans[:2], batch.known)
    whosehand("backup", tmp_path, env=deployment.environment)
    client.remove(erased.id)
    new, rotten = client.identify(batch.scans[2:4])
    damage(copied)
    damage(rotten)
    done = whosehand("backup", tmp_path, env=deployment.environment)
    assert (done.returncode, rotten.checksum in done.stderr, copied.checksum in done.stderr) == (4, True, False)
    with Archive(tmp_path) as copy:
        assert [(each.problem, each.subject) for each in copy.check(deep=True)] == [("missing scan", rotten.checksum)]
        assert [row.id for row in copy.attributions()] == [copied.id, new.id, rotten.id]
    assert not any(erased.checksum.encode() in path.read_bytes() for path in tmp_path.glob("catalogue*"))
