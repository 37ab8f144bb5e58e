import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import formatdate

import pytest

from tests.unit.sources.samples import write
from whosehand.errors import PageFailed
from whosehand.sources.web import downloads as module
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
        for cause in ["timed out"] * module.SILENT_DOWNLOADS + ["stopped answering"]:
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
