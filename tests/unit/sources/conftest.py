import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from whosehand.sources.web import downloads


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "FIRST_WAIT", 0.001)


class Handler(BaseHTTPRequestHandler):
    """Answers from `server.answers`: bytes, JSON, a status with its headers, or a function that gives one of these."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path, (404, {}))
        answer = answer() if callable(answer) else answer
        answer = json.dumps(answer).encode() if isinstance(answer, dict) else answer
        status, headers, *body = answer if isinstance(answer, tuple) else (200, {"Content-Length": len(answer)}, answer)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.writelines(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.answers, server.asked = f"http://127.0.0.1:{server.server_port}", {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
