import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.unit.sources.samples import scan, write
from tests.web_server import answering, certified
from whosehand.archive.upload import upload_scans
from whosehand.errors import PageFailed
from whosehand.sources.gather import gather
from whosehand.sources.web import downloads as module
from whosehand.sources.web import pacing
from whosehand.sources.web.downloads import Web


@pytest.fixture
def web():
    with closing(Web()) as web:
        yield web


def in_turn(*answers):
    return iter(answers).__next__


def test_one_host_gets_two_requests_at_a_time(server, web):
    open_requests, most = [], []
    pair = threading.Barrier(2, timeout=30)

    def answer():
        open_requests.append(None)
        pair.wait()
        time.sleep(0.02)
        most.append(len(open_requests))
        open_requests.pop()
        return b"bytes"

    server.answers["/1"] = answer
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(web.read, [f"{server.url}/1"] * 8)) == [b"bytes"] * 8
    assert max(most) == 2


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)], ids=["s", "date"])
def test_retry_after_is_obeyed(server, web, header):
    start = time.monotonic()
    server.answers["/1"] = in_turn((429, {"Retry-After": header()}), b"bytes")
    assert web.read(f"{server.url}/1") == b"bytes"
    assert time.monotonic() - start >= 1


def test_a_host_that_allows_five_in_a_while_gives_all_thirty_and_the_pace_is_shown(server, web, caplog):
    given, lock = [], threading.Lock()

    def answer():
        with lock:
            if sum(time.monotonic() - then < 0.2 for then in given) >= 5:
                return 429, {}
            given.append(time.monotonic())
        return b"bytes"

    server.answers["/1"] = answer
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(web.read, [f"{server.url}/1"] * 30)) == [b"bytes"] * 30
    assert "127.0.0.1 limits its downloads. Going on at about" in caplog.text


def test_the_pace_after_a_refusal_is_the_one_that_the_host_allows(monkeypatch):
    now, given, refusals = [0.0], [], 0
    clock = SimpleNamespace(is_set=lambda: False, wait=lambda seconds: now.append(now[-1] + seconds + 1e-6))
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: now[-1]))
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.5)
    host = pacing.Host("library", clock)
    while len(given) < 300:
        asked_at = host.take_turn(0)
        clock.wait(0.1)
        if sum(asked_at - then < 60 for then in given) >= 5:
            refusals += 1
            host.refused(asked_at, 0)
        else:
            given.append(asked_at)
            host.answered(asked_at)
    assert now[-1] < 1.15 * 60 * 60  # five a minute would take an hour
    assert refusals < 100


def test_a_host_that_never_stops_refusing_is_given_up(server, web):
    server.answers["/1"] = (429, {})
    for _ in range(2):
        with pytest.raises(PageFailed, match="keeps answering 'too many requests'"):
            web.read(f"{server.url}/1")
    assert len(server.asked) == pacing.REFUSALS


def test_an_unknown_certificate_is_named_and_the_systems_store_is_trusted(tmp_path, monkeypatch):
    with answering(certified(tmp_path / "authority.pem")) as server:
        server.answers["/1"] = b"bytes"
        with closing(Web()) as web, pytest.raises(PageFailed, match=r"certificate is not trusted \(unable") as raised:
            web.read(f"{server.url}/1")
        assert "later" not in str(raised.value)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with closing(Web()) as web:
            assert web.read(f"{server.url}/1") == b"bytes"


def sent(name, stored):
    """The checksums that sending gives, to an archive that holds the scans in the set `stored`."""
    with gather([name]) as gathered:
        found = upload_scans(
            gathered.found, lambda sums: set(sums) - stored, lambda *put: stored.add(put[2]), lambda *_: 0
        )
    return [entry.checksum for entry in found]


@pytest.mark.parametrize("path", ["/1.png", "/Get?id=1"])
def test_a_scan_that_the_archive_holds_is_not_fetched_again(server, path):
    server.answers[path], stored = scan("1"), set()
    first = sent(server.url + path, stored)
    server.asked.clear()
    assert (sent(server.url + path, stored), server.asked) == (first, [])
    assert (sent(server.url + path, set()), server.asked) == (first, [path])


def test_an_answer_that_was_no_scan_is_asked_for_again(server):
    server.answers["/1.png"], stored = in_turn(b"<html>Sign in</html>", scan("1")), set()
    sent(f"{server.url}/1.png", stored)
    assert sent(f"{server.url}/1.png", stored) == [hashlib.sha256(scan("1")).hexdigest()]


def test_a_scan_that_its_server_says_has_changed_is_fetched_again(server):
    def versioned(name):
        return lambda: (304, {}) if server.headers["If-None-Match"] == name else (200, {"ETag": name}, scan(name))

    server.answers["/1.png"], stored = versioned("a"), set()
    first = sent(f"{server.url}/1.png", stored)
    assert (sent(f"{server.url}/1.png", stored), server.headers["If-None-Match"]) == (first, "a")
    server.answers["/1.png"] = versioned("b")
    assert sent(f"{server.url}/1.png", stored) == [hashlib.sha256(scan("b")).hexdigest()]


def test_a_long_pause_holds_for_the_whole_host_and_fails_at_once(server, web):
    server.answers["/1"] = (503, {"Retry-After": "3600"})
    for path in ("/1", "/2"):
        with pytest.raises(PageFailed, match="pause of 60 minutes"):
            web.read(server.url + path)
    assert server.asked == ["/1"]


def test_a_download_that_is_cut_short_starts_again(server, web):
    server.answers["/1"] = in_turn((200, {"Content-Length": 5}, b"by"), (502, {"Retry-After": "soon"}), b"bytes")
    assert web.read(f"{server.url}/1") == b"bytes"


def test_a_server_that_hangs_times_out_and_is_then_left_alone(server, monkeypatch):
    monkeypatch.setattr(module, "READ_TIMEOUT", 0.02)
    monkeypatch.setattr(module, "ATTEMPTS", 1)
    server.answers["/1"] = lambda: time.sleep(5) or (204, {})
    with closing(Web()) as web:
        for cause in ["timed out"] * pacing.SILENT_DOWNLOADS + ["stopped answering"]:
            with pytest.raises(PageFailed, match=cause):
                web.read(f"{server.url}/1")


def test_redirects_are_followed_but_not_to_a_file_or_for_ever(server, web, tmp_path):
    write("1.png")
    targets = {"/moved": "/1", "/local": (tmp_path / "1.png").as_uri(), "/round": "/round"}
    server.answers |= {path: (302, {"Location": target}) for path, target in targets.items()} | {"/1": b"bytes"}
    assert web.read(f"{server.url}/moved") == b"bytes"
    with pytest.raises(PageFailed, match="not an http or https address"):
        web.read(f"{server.url}/local")
    with pytest.raises(PageFailed, match="redirects more than"):
        web.read(f"{server.url}/round")


@pytest.mark.parametrize(
    "answer", [(200, {"Content-Length": 2**40}), (200, {}, bytes(2**20 + 1))], ids=["said", "sent"]
)
def test_the_size_of_a_download_is_limited(server, web, answer):
    server.answers["/1"] = answer
    with pytest.raises(PageFailed, match="limit of 1 MiB"), web.download(f"{server.url}/1", 2**20):
        pass
