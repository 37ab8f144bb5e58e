"""Runs the Flask application under gunicorn."""

import socket
from collections.abc import Callable

from flask import Flask
from gunicorn.app.base import BaseApplication


class GunicornServer(BaseApplication):  # type: ignore[misc]
    """Each process calls `load` for itself, after the fork."""

    def __init__(self, load: Callable[[], Flask], listener: socket.socket, processes: int, threads: int) -> None:
        self._load = load
        self._settings = {
            "bind": f"fd://{listener.detach()}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": threads,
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
        return self._load()
