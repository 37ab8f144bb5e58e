import hashlib
import io
import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from openapi_spec_validator import validate

from tests.conftest import ROOT
from tests.pages import WRITERS, whosehand
from tests.serving import served
from whosehand import Choice, Client
from whosehand.errors import NotAllowed, NotFound, PageFailed, ReadOnly, TooLarge
from whosehand_services.api import ROUTES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def service(folder):
    with served(folder) as service:
        yield service


@pytest.fixture(scope="module")
def client(service, scans):
    with Client(service.url, service.token) as client:
        client.enrol(scans / "known")
        yield client


@pytest.fixture
def http(service):
    with httpx.Client(
        base_url=f"{service.url}/api/v1", headers={"Authorization": f"Bearer {service.token}"}, timeout=60
    ) as http:
        yield http


def test_the_description_is_valid_openapi(http):
    description = http.get("/openapi.json").json()
    validate(description)
    assert sum(map(len, description["paths"].values())) == len(ROUTES)


def test_the_client_has_every_verb(client, scans):
    rows = client.identify(scans / "asked")
    assert [row.nearest for row in rows] == [None, None, *WRITERS]
    first, position = client.rows_after(rows.job.id, limit=2)
    assert first + client.rows_after(rows.job.id, position)[0] == rows
    decision = client.decide(Choice(action="confirm", person="reviewer", pages=[rows[2].id]))
    assert client.decisions() == [decision]
    assert client.undo(decision.id, "reviewer").undone
    assert len(client.group(scans / "known")) == sum(hand.pages for hand in client.hands()) == len(client.references())
    assert client.retry(rows.job.id).id == client.wait(rows.job).id == client.jobs(kind="identify")[0].id
    again = client.results(client.rerun(rows.job.id))
    assert (client.attributions(), client.writers(unenrolled=True)) == (again, client.writers())
    assert [page.id for page in client.remove(rows[0].id)] == [rows[0].id]
    assert client.check(deep=True) == []
    with pytest.raises(NotFound):
        client.job("absent")


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.view.__name__)
def test_every_route_needs_a_token(http, route):
    response = http.request(route.method, re.sub("<.*?>", "1", route.path), headers={"Authorization": "Bearer wrong"})
    assert (response.status_code, response.headers["Content-Type"]) == (401, "application/problem+json")


def test_a_read_only_token_changes_nothing_and_can_be_revoked(client, service, folder, http, scans):
    secret = whosehand("tokens", "create", "reader", "--read-only", "--archive", folder).stdout.strip()
    assert not any(secret.encode() in file.read_bytes() for file in folder.glob("catalogue*"))
    for route in (route for route in ROUTES if route.method != "GET"):
        path = re.sub("<.*?>", "1", route.path)
        assert http.request(route.method, path, headers={"Authorization": f"Bearer {secret}"}).status_code == 403
    with Client(service.url, secret) as reader:
        assert reader.writers() == client.writers()
        with pytest.raises(ReadOnly):
            reader.add(scans / "asked")
        whosehand("tokens", "revoke", "reader", "--archive", folder)
        with pytest.raises(NotAllowed):
            reader.writers()


def test_bytes_that_miss_their_checksum_are_not_kept(client):
    checksum = hashlib.sha256(b"meant").hexdigest()
    with pytest.raises(PageFailed, match="checksum"):
        client.store(io.BytesIO(b"other"), checksum, 5)
    assert client.missing([checksum]) == {checksum}
    assert client.check() == []


def test_a_scan_may_be_far_larger_than_other_requests(client):
    scan = bytes(20 * 2**20)
    checksum = hashlib.sha256(scan).hexdigest()
    client.store(io.BytesIO(scan), checksum, len(scan))
    assert client.missing([checksum]) == set()


def test_a_scan_past_the_limit_is_refused_before_it_is_sent(service):
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        head = f"PUT /api/v1/scans/{'0' * 64} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.token}\r\n"
        connection.sendall(f"{head}Content-Length: {2**33}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    "scan",
    [
        {"source": "x" * 32_767, "region": {"x": 0, "y": 0, "width": 9, "height": 9}},
        {"source": "x", "region": {"x": 1e308, "y": 0, "width": 1e308, "height": 9}},
        {"source": "x", "canvas": {"id": "c", "manifest": "m", "width": 10**400, "height": 1}},
    ],
)
def test_a_name_or_a_box_that_could_not_be_given_back_is_refused(http, scan):
    response = http.post("/jobs", json={"kind": "add", "scans": [{**scan, "checksum": "f" * 64}]})
    assert (response.status_code, "limit" in response.json()["detail"]) == (400, True)


def test_a_list_whose_request_would_be_too_large_is_refused_before_any_scan_is_sent(client, tmp_path, monkeypatch):
    monkeypatch.setattr("whosehand.settings.MAX_JSON_BYTES", 2**20)
    (tmp_path / "1.png").write_bytes(b"never sent")
    (tmp_path / "list.csv").write_text("file,note\n" + f"1.png,{'x' * 30_000}\n" * 40)
    with pytest.raises(TooLarge, match=r"limit of 1 MiB a job, so nothing was sent\. The first 34 fit"):
        client.add(tmp_path / "list.csv")
    assert client.missing([hashlib.sha256(b"never sent").hexdigest()])


def test_repeating_a_request_makes_one_job(client, http, scans):
    checksum = http.post("/scans", content=(scans / "asked/writer-b.png").read_bytes()).json()["checksum"]
    request = {"kind": "identify", "scans": [{"source": "b.png", "checksum": checksum}]}
    job = http.post("/jobs", json=request, headers={"Idempotency-Key": "one"}).json()["id"]
    client.wait(job)
    assert http.post("/jobs", json=request, headers={"Idempotency-Key": "one"}).json()["id"] == job
    assert http.post("/jobs", json=request | {"kind": "add"}, headers={"Idempotency-Key": "one"}).status_code == 400
    assert http.get("/export", params={"job": job}).text.splitlines()[1].startswith("b.png,")


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "said"),
    [
        ("POST", "/jobs", "{", 400, "JSON"),
        ("POST", "/jobs", "[" * 10_000, 400, "recursion"),
        ("POST", "/jobs", '{"kind": "add", "scans": [{"source": "a"}]}', 400, "no checksum"),
        ("POST", "/jobs", f'{{"kind": "add", "scans": [{{"source": "a", "checksum": "{"f" * 64}"}}]}}', 422, "Store"),
        ("POST", "/decisions", '{"action": "merge", "person": "reviewer"}', 400, "two or more hands"),
        ("PUT", "/scans/not-a-checksum", "x", 400, "checksum"),
        ("GET", "/jobs?limit=0", "", 400, "limit"),
        ("GET", "/jobs/a%00b", "", 400, "NUL"),
        ("GET", "/nothing", "", 404, "not found"),
        ("DELETE", "/jobs", "", 405, "not allowed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_are_problem_json(http, method, path, body, status, said):
    response = http.request(method, path, content=body)
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/problem+json")
    assert said in response.json()["detail"]


def test_the_curl_recipe_in_the_docs_works(client, service, scans):
    recipe = re.search(r"## With curl.*?```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    recipe = recipe.replace("letter.jpg", "writer-c.png")
    done = subprocess.run(
        ["bash", "-e"], input=recipe, cwd=scans / "asked", env=os.environ | service.env, capture_output=True, text=True
    )
    assert ",writer-c," in done.stdout, done.stderr


def test_a_waiting_client_outlasts_a_restart(scans, tmp_path):
    with ThreadPoolExecutor() as pool:
        with served(tmp_path) as service:
            client = Client(service.url, service.token)
            job = client.submit("identify", scans / "asked", scans / "known")
        waiting = pool.submit(client.results, job)
        with served(tmp_path, service.port, service.token), client:
            assert [row.nearest for row in waiting.result()] == [None, None, *WRITERS]


def test_a_server_that_is_not_there_is_exit_code_5(scans):
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}"
        done = whosehand("add", scans / "asked", "--server", url, env={"WHOSEHAND_TOKEN": "any"})
    assert done.returncode == 5
    assert "does not answer" in done.stderr
