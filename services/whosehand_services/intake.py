"""Runs the Flask application under gunicorn."""

import socket
from collections.abc import Callable

from flask import Flask
from gunicorn.app.base import BaseApplication

from whosehand.archive.local import DirectArchive
from whosehand.errors import UsageError
from whosehand_services.app import create_app

_THREADS = 16


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything else, so that a port in use is told at once and port 0 can stand for any."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error


class Intake(BaseApplication):  # type: ignore[misc]
    """Each process opens the archive for itself, after the fork."""

    def __init__(self, open_archive: Callable[[], DirectArchive], listener: socket.socket, processes: int) -> None:
        self._open_archive = open_archive
        self._settings = {
            "bind": f"fd://{listener.detach()}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": _THREADS,
            "keepalive": 30,
            "graceful_timeout": 3,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        archive = self._open_archive()
        archive.resume()
        return create_app(archive)
