"""A web server on loopback that gives the answers which a test has laid out for it."""

import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme


class Handler(BaseHTTPRequestHandler):
    """Answers from `server.answers`: bytes, JSON, a status with its headers, or a function that gives one of these."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.headers = self.headers
        answer = self.server.answers.get(self.path) or self.server.otherwise(self.path)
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


@contextmanager
def answering(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.answers, server.asked, server.otherwise = {}, [], lambda path: (404, {})
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def certified(authority_file):
    """A server's TLS context, from a new authority whose certificate is written to `authority_file`."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(authority_file)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context
