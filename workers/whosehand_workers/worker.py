"""Starts a Celery worker.

Its main process only passes messages on. It keeps no catalogue connection, since it may fork the processes that do.
"""

import os
import socket
from pathlib import Path

from kombu.transport.virtual import QoS

from whosehand_workers import deployment, tasks
from whosehand_workers.app import create_app
from whosehand_workers.consumer import BatchingConsumer
from whosehand_workers.queues import Queues
from whosehand_workers.settings import Settings


def run_worker(processes: int, alive_file: Path | None = None) -> int:
    """Work for the deployment that the environment describes until told to stop, and return an exit code.

    The tasks in hand are finished first. `alive_file` is touched every few seconds while the worker is healthy.
    """
    settings = Settings.from_environment()
    Queues(settings.redis_url)  # refuses an address that is not one
    deployment.prepare(settings)
    app = create_app(settings.redis_url)
    app.conf.update(imports=[tasks.__name__], alive_file=alive_file and str(alive_file))
    QoS.restore_at_shutdown = False  # else losing Redis leaves a dump of messages that the sweep sends anyway
    worker = app.Worker(
        hostname=f"worker-{os.getpid()}@{socket.gethostname()}",
        concurrency=processes,
        consumer_cls=BatchingConsumer,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return worker.exitcode or 0
