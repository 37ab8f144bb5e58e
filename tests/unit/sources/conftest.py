import pytest

from tests.web_server import answering
from whosehand.sources.web import pacing


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.001)


@pytest.fixture
def server():
    with answering() as server:
        yield server
