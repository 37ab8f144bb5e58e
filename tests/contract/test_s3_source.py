import io
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from minio import Minio

from tests.unit.sources.samples import bag, contents, entries, fetched, left_out, scan, sources, writers, zipped
from tests.web_server import answering, certified
from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.sources.gather import gather

SCANS = ["known/writer-a/2.tif", "known/writer-a/10.tif", "known/writer-b/é +%20.png", "known/writer-b/no-suffix"]


@pytest.fixture(scope="module")
def store(minio_server):
    client = Minio(
        endpoint=minio_server.endpoint,
        access_key=minio_server.access_key,
        secret_key=minio_server.secret_key,
        secure=False,
    )
    client.make_bucket(bucket_name="users-own")
    others = {
        "known/empty/": "",
        "known/notes.txt": "notes",
        "known/pages.csv": "file,id\nwriter-a/10.tif,0012\nlost.tif,0013\n",
        "packed/v.zip": zipped("1.png"),
        **bag("packed/w", "1.png", "2.png"),
        "packed/w/data/2.png": "rot",
    }
    for key, data in contents(*SCANS, "known-too/1.png", "public/1.png", "gone/1.png", others=others).items():
        client.put_object(bucket_name="users-own", object_name=key, data=io.BytesIO(data), length=len(data))
    return client


@pytest.fixture
def bystander():
    """A server on loopback that stands in for a metadata service or a proxy, and refuses everything."""
    with answering() as server:
        yield server


@pytest.fixture(autouse=True)
def _variables(minio_server, store, bystander, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio_server.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio_server.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio_server.secret_key)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", bystander.url)
    monkeypatch.setenv("https_proxy", bystander.url)  # so that not even a fault here could lead to Amazon


@pytest.mark.parametrize("prefix", ["s3://users-own/known", "s3://users-own/known/"])
def test_a_prefix_reads_like_a_folder(prefix):
    with gather([prefix]) as gathered, ThreadPoolExecutor(8) as threads:
        assert [found.entry.source for found in gathered.found] == [f"s3://users-own/{key}" for key in SCANS]
        assert list(threads.map(fetched, gathered.found)) == [scan(key) for key in SCANS]
    assert set(left_out(prefix)) == {"s3://users-own/known/notes.txt", "s3://users-own/known/pages.csv"}
    assert writers(prefix) == ["writer-a", "writer-a", "writer-b", "writer-b"]


def test_an_object_or_a_list_can_be_named():
    assert sources("s3://users-own/known-too/1.png") == ["s3://users-own/known-too/1.png"]
    good, lost = entries("s3://users-own/known/pages.csv")
    assert (good.source, good.id, good.failure) == ("s3://users-own/known/writer-a/10.tif", "0012", None)
    assert "no file lost.tif" in lost.failure


def test_zip_files_and_bags_are_opened():
    with gather(["s3://users-own/packed"]) as gathered:
        member, good, rotten = gathered.found
        assert fetched(member) == fetched(good) == scan("1.png")
        with pytest.raises(PageFailed, match="checksum"):
            fetched(rotten)


def test_an_object_that_has_gone_fails_alone(store):
    with gather(["s3://users-own/gone"]) as gathered:
        store.remove_object(bucket_name="users-own", object_name="gone/1.png")
        with pytest.raises(PageFailed, match="NoSuchKey"):
            fetched(gathered.found[0])


def test_without_keys_a_bucket_that_only_allows_reading_is_read_and_no_metadata_service_is_asked(
    store, monkeypatch, bystander
):
    reading = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": ["s3:ListBucket", "s3:GetObject"],
        "Resource": ["arn:aws:s3:::users-own", "arn:aws:s3:::users-own/public/*"],
    }
    store.set_bucket_policy(
        bucket_name="users-own", policy=json.dumps({"Version": "2012-10-17", "Statement": [reading]})
    )
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")  # the stand-in is then all that could be asked
    with gather(["s3://users-own/public"]) as gathered:
        assert fetched(gathered.found[0]) == scan("public/1.png")
    assert bystander.asked == []


def test_keys_can_come_from_the_credentials_file(minio_server, monkeypatch, tmp_path):
    keys = f"aws_access_key_id = {minio_server.access_key}\naws_secret_access_key = {minio_server.secret_key}\n"
    (tmp_path / "credentials").write_text(f"[archive]\n{keys}")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_PROFILE", "archive")
    with gather(["s3://users-own/known-too"]) as gathered:
        assert fetched(gathered.found[0]) == scan("known-too/1.png")


@pytest.mark.parametrize(
    ("source", "variables", "message"),
    [
        ("s3://users-own/kno", {}, "holds nothing"),
        ("s3://nobodys/known", {}, "NoSuchBucket"),
        ("s3://users-own/known", {"AWS_PROFILE": "mistyped"}, "profile .mistyped. could not be found"),
        ("s3://", {}, "bucket's name"),
        ("s3://users-own/known", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch.*AWS_SECRET_ACCESS_KEY"),
        ("s3://users-own/known", {"AWS_ENDPOINT_URL": "127.0.0.1"}, "AWS_ENDPOINT_URL"),
    ],
)
def test_a_prefix_that_cannot_be_used_says_why(monkeypatch, source, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UnusableInput, match=message):
        gather([source])


def test_a_profile_gives_the_endpoint_and_the_region(bystander, monkeypatch, tmp_path):
    (tmp_path / "config").write_text(f"[profile university]\nregion = campus-1\nendpoint_url = {bystander.url}\n")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_PROFILE", "university")
    with pytest.raises(UnusableInput, match=f"cannot be listed at {bystander.url}"):
        gather(["s3://users-own/known"])
    assert "/campus-1/s3/" in bystander.headers["Authorization"]


def test_a_proxy_is_used_unless_the_host_is_exempt(minio_server, bystander, monkeypatch):
    monkeypatch.setenv("http_proxy", bystander.url)
    with pytest.raises(UnusableInput, match="404"):
        gather(["s3://users-own/known-too"])
    assert bystander.asked[0].startswith(f"{minio_server.url}/users-own")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert sources("s3://users-own/known-too") == ["s3://users-own/known-too/1.png"]


@pytest.mark.parametrize("variable", ["AWS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_an_unknown_certificate_is_named_and_its_authority_can_be_trusted(monkeypatch, tmp_path, variable):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with answering(certified(tmp_path / "authority.pem")) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        with pytest.raises(Unreachable, match="certificate is not trusted"):
            gather(["s3://users-own/known"])
        monkeypatch.setenv(variable, str(tmp_path / "authority.pem"))
        with pytest.raises(UnusableInput, match="404"):
            gather(["s3://users-own/known"])


def test_a_store_that_is_down_is_unreachable(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(Unreachable, match="does not answer"):
            gather(["s3://users-own/known"])
