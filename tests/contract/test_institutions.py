"""Servers as institutions run them: behind a connection pool, a proxy or their own certificate authority."""

import io
import os
import shutil
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from sqlalchemy import make_url, text

from tests.servers import free_ports
from tests.web_server import answering, certified
from whosehand import Client
from whosehand.blobs.minio import MinioStore
from whosehand.catalogue import jobs
from whosehand.catalogue.database import Catalogue
from whosehand.errors import NotAllowed, Unreachable
from whosehand.records.jobs import Request
from whosehand_services.supervision.probes import LOOPBACK, listens
from whosehand_services.supervision.supervisor import Program, Supervisor


def test_the_options_of_a_catalogues_address_apply(postgres_url):
    url = make_url(postgres_url).update_query_dict({"options": "-c search_path=scans"})
    with closing(Catalogue(url)) as catalogue:
        with catalogue.writing() as connection:
            connection.execute(text("CREATE SCHEMA scans"))
            assert connection.scalar(text("SHOW idle_in_transaction_session_timeout")) == "1min"
        catalogue.migrate()
        with catalogue.reading() as connection:
            assert connection.scalar(text("SELECT schemaname FROM pg_tables WHERE tablename = 'jobs'")) == "scans"


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_catalogue_works_through_pgbouncer_with_its_defaults(postgres_url, tmp_path, mode):
    pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if pgbouncer is None:
        pytest.skip("pgbouncer is not on PATH")
    server, [port], name = make_url(postgres_url), free_ports(1), f"test_{uuid.uuid4().hex}"
    with closing(Catalogue(server)) as admin, admin.reading() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(text(f"CREATE DATABASE {name}"))
    (tmp_path / "users").write_text(f'"{server.username}" "{server.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={LOOPBACK} port={server.port}\n[pgbouncer]\nlisten_addr = {LOOPBACK}\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_file = users\npool_mode = {mode}\n"
        + ("user = nobody\n" if os.getuid() == 0 else "")
    )

    def submit(number):
        with catalogue.writing() as connection:
            return jobs.create(connection, Request(kind="group"), str(number), None)[0]

    with Supervisor(tmp_path, [Program("pgbouncer", [pgbouncer, "pgbouncer.ini"], partial(listens, port))]) as running:
        running.wait_until_ready()
        with closing(Catalogue(server.set(port=port, database=name))) as catalogue, ThreadPoolExecutor(4) as threads:
            catalogue.migrate()
            made = set(threads.map(submit, range(60)))
            with catalogue.reading() as connection:
                assert set(jobs.running(connection)) == made


@pytest.fixture
def proxy(monkeypatch):
    """A stand-in on loopback that takes every request for another host, and passes none on."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with answering() as server:
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("https_proxy", server.url)
        yield server


@pytest.mark.parametrize(("region", "signed"), [("", "archive-1"), ("given-2", "given-2")])
def test_a_store_is_asked_for_its_region_unless_one_is_given(region, signed):
    with answering() as server:
        server.answers["/bucket?location="] = b"<LocationConstraint>archive-1</LocationConstraint>"
        with pytest.raises(Unreachable):
            MinioStore(f"{server.url}/bucket", "user", "password", region).open("scans/a")
        assert (server.asked[-1], f"/{signed}/s3/" in server.headers["Authorization"]) == ("/bucket/scans/a", True)


def test_a_store_is_reached_through_the_proxy_unless_it_is_on_this_machine(proxy, minio_server):
    with socket.socket() as deaf, pytest.raises(Unreachable):
        deaf.bind(("127.0.0.2", 0))  # it stands for another machine
        far = f"http://127.0.0.2:{deaf.getsockname()[1]}/bucket"
        MinioStore(far, "user", "password", "given-2").open("scans/a")
    assert proxy.asked == [f"{far}/scans/a"]
    near = MinioStore(f"{minio_server.url}/near", minio_server.access_key, minio_server.secret_key)
    near.prepare()
    near.put("scans/a", io.BytesIO(b"x"), 1)
    assert len(proxy.asked) == 1


def test_a_store_or_a_service_with_an_unknown_certificate_says_so_and_can_be_trusted(tmp_path, monkeypatch):
    with answering(certified(tmp_path / "authority.pem")) as server:
        store = partial(MinioStore, f"{server.url}/bucket", "user", "password", "given-2")
        with pytest.raises(Unreachable, match="certificate is not trusted"):
            store().open("scans/a")
        with Client(server.url, "token") as client, pytest.raises(Unreachable, match="certificate is not trusted"):
            client.jobs()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with pytest.raises(Unreachable):
            store().open("scans/a")
        with Client(server.url, "token") as client, pytest.raises(NotAllowed, match="404"):
            client.jobs()
        assert [path.partition("?")[0] for path in server.asked] == ["/bucket/scans/a", "/api/v1/jobs"]
