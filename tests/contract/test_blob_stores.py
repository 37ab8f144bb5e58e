"""What every blob store must do: a folder, and a bucket in MinIO."""

import hashlib
import io
import os
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.servers import free_ports
from whosehand.blobs.folder import FolderStore
from whosehand.blobs.minio import MinioStore
from whosehand.blobs.protocol import scan_key
from whosehand.blobs.verified import Verified
from whosehand.catalogue.database import Catalogue
from whosehand.curation import maintenance
from whosehand.errors import NotFound, PageFailed, Unreachable, UsageError
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.stores import Stores

LARGE = 40 * 2**20  # several parts on the way in, and a temporary file on the way out


def bucket(server, prefix="", name=None):
    return MinioStore(f"{server.url}/test-{name or uuid.uuid4().hex}{prefix}", server.access_key, server.secret_key)


@pytest.fixture(params=["folder", "minio", "prefix"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStore(tmp_path)
    made = bucket(request.getfixturevalue("minio_server"), "/our/archive" if request.param == "prefix" else "")
    made.prepare()
    return made


def put(store, key, data):
    return store.put(key, Verified(io.BytesIO(data), hashlib.sha256(data).hexdigest(), len(data)), len(data))


def get(store, key):
    with store.open(key) as file:
        return file.read()


@pytest.mark.parametrize("size", [0, 1, 100_000, LARGE])
def test_bytes_come_back_in_a_seekable_file(store, size):
    data = random.Random(size).randbytes(size)
    put(store, "scans/a", data)
    with store.open("scans/a") as file:
        assert file.seek(0, os.SEEK_END) == size
        file.seek(size // 2)
        assert file.read(9) == data[size // 2 :][:9]
        file.seek(0)
        assert file.read() == data


@pytest.mark.parametrize("size", [10, LARGE])
@pytest.mark.parametrize("fault", ["changed", "cut"])
def test_a_wrong_upload_leaves_the_key_as_it_was(store, size, fault):
    put(store, "scans/a", b"good")
    promised = bytes(size)
    sent = promised[:-1] + (b"x" if fault == "changed" else b"")
    for key in ("scans/a", "scans/b"):
        with pytest.raises(PageFailed):
            store.put(key, Verified(io.BytesIO(sent), hashlib.sha256(promised).hexdigest(), size), size)
    assert list(store.keys("scans/")) == ["scans/a"]
    assert get(store, "scans/a") == b"good"


def test_keys_are_listed_by_prefix_and_deleted(store):
    for key in ("scans/ab/1", "scans/cd/2", "derived/ab/1/small.jpg", "derived/ab/12/small.jpg"):
        put(store, key, b"x")
    assert sorted(store.keys("scans/")) == ["scans/ab/1", "scans/cd/2"]
    assert list(store.keys("derived/ab/1/")) == ["derived/ab/1/small.jpg"]
    assert list(store.keys("nothing/")) == []
    for _ in range(2):
        store.delete("scans/ab/1")
    assert list(store.keys("scans/")) == ["scans/cd/2"]
    with pytest.raises(NotFound):
        store.open("scans/ab/1")


@pytest.mark.parametrize("size", [10, LARGE])
def test_a_stamp_stays_until_its_key_is_written_again(store, size):
    assert store.stamp("scans/a") is None
    assert put(store, "scans/a", bytes(size)) == store.stamp("scans/a") != put(store, "scans/a", b"other")


def test_tidying_a_shared_bucket_erases_nothing_and_a_prefix_sees_only_its_own(minio_server, tmp_path):
    name, theirs = uuid.uuid4().hex, hashlib.sha256(b"x").hexdigest()
    whole, part = bucket(minio_server, name=name), bucket(minio_server, "/ours", name)
    whole.prepare()
    keys = [f"derived/ab/{'ab' * 16}/picture", f"partial/{'c' * 32}", scan_key(theirs), "scans/box/0001.tif"]
    for key in keys:
        put(whole, key, b"x")
    with closing(Catalogue.at(tmp_path / "catalogue.sqlite")) as empty:
        empty.migrate()
        assert [each.subject for each in maintenance.check(Stores(empty, whole), deep=True, tidy=True)] == [theirs]
        assert list(maintenance.check(Stores(empty, part), deep=True, tidy=True)) == []
    put(part, "scans/a", b"x")
    assert sorted(whole.keys("")) == sorted([*keys, "ours/scans/a"])


def test_a_worker_without_a_temporary_folder_fails_the_page_rather_than_wait(minio_server, tmp_path, monkeypatch):
    store, checksum = bucket(minio_server), hashlib.sha256(bytes(LARGE)).hexdigest()
    worker = WorkerCache(Stores(None, store))
    with pytest.raises(Unreachable):  # there is no bucket yet, which is an outage
        worker.scan(checksum)
    store.prepare()
    put(store, scan_key(checksum), bytes(LARGE))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(PageFailed, match=r"cannot be fetched into .*absent"):
        worker.scan(checksum)


def test_writers_of_one_key_do_not_mix_their_bytes(store):
    versions = [bytes([n]) * 200_000 for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: put(store, "scans/a", data), versions))
    assert get(store, "scans/a") in versions


@pytest.mark.parametrize("kind", ["a file for a folder", "no server", "wrong password", "no bucket"])
def test_a_broken_store_is_unreachable_and_never_a_missing_scan(kind, tmp_path, minio_server):
    (tmp_path / "file").touch()
    broken = {
        "a file for a folder": lambda: FolderStore(tmp_path / "file"),
        "no server": lambda: MinioStore(f"http://127.0.0.1:{free_ports(1)[0]}/bucket", "user", "not-shown"),
        "wrong password": lambda: MinioStore(f"{minio_server.url}/bucket", minio_server.access_key, "not-shown"),
        "no bucket": lambda: bucket(minio_server),
    }[kind]()
    for use in (lambda: put(broken, "scans/a", b"x"), lambda: broken.open("scans/a"), lambda: broken.delete("scans/a")):
        with pytest.raises(Unreachable) as raised:
            use()
        assert "not-shown" not in str(raised.value)


def test_many_may_make_the_bucket_at_once(minio_server):
    store = bucket(minio_server)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: store.prepare(), range(4)))
    assert list(store.keys("scans/")) == []


@pytest.mark.parametrize("url", ["minio:9000", "http://minio:9000", "http://minio/A_b", "http://u:p@minio/bucket"])
def test_a_malformed_address_is_told_its_form(url):
    with pytest.raises(UsageError, match="http://HOST:PORT/BUCKET"):
        MinioStore(url, "user", "password")
