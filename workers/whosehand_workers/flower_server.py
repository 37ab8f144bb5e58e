"""Flower, set up safely: left to itself it listens on every interface and asks for no password."""

import logging

from flower.app import Flower
from flower.urls import settings
from tornado.options import options

from whosehand.errors import UsageError
from whosehand_workers.app import create_app

USER = "whosehand"


def watch(redis_url: str, password: str, host: str, port: int) -> None:
    """Serve Flower until interrupted. It can look at workers and tasks, but not stop them."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    options.address, options.port = host, port
    options.basic_auth = [f"{USER}:{password}"]
    options.read_only = True
    options.max_tasks = 1_000
    options.purge_offline_workers = 60
    options.enable_events = False  # workers send them unasked
    options.tasks_columns = "name,kwargs,state,received,runtime,worker"
    flower = Flower(capp=create_app(redis_url), options=options, **settings)
    try:
        flower.start_http_server()
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error
    try:
        flower.start()
    finally:
        flower.stop()
