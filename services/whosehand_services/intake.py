"""Runs the Flask application: under gunicorn or, on Windows, which gunicorn does not support, under waitress."""

import logging
import socket
import sys
from collections.abc import Callable

from flask import Flask

from whosehand.archive.local import DirectArchive
from whosehand.buffers import keep_buffers
from whosehand.errors import UsageError
from whosehand.settings import MAX_SCAN_BYTES
from whosehand_services.app import create_app

_THREADS = 16
_KEPT_BYTES = 2 * 2**20


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything else, so that a port in use is told at once and port 0 can stand for any."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error


def run(open_archive: Callable[[], DirectArchive], listener: socket.socket, processes: int) -> None:
    """Serve an archive, and resume its jobs, until told to stop."""
    if sys.platform == "win32":
        from waitress import serve

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of thumbnails always makes requests queue
        with open_archive() as archive:
            serve(
                _app(archive),
                sockets=[listener],
                threads=_THREADS,
                max_request_body_size=MAX_SCAN_BYTES + 1,
                clear_untrusted_proxy_headers=False,
            )
    else:
        from whosehand_services.gunicorn_server import GunicornServer

        GunicornServer(lambda: _app(open_archive()), listener, processes, _THREADS).run()


def _app(archive: DirectArchive) -> Flask:
    keep_buffers(_KEPT_BYTES)
    archive.resume()
    return create_app(archive)
