"""Health, readiness and Prometheus metrics."""

from collections.abc import Iterator
from itertools import accumulate
from typing import get_args

from flask import Blueprint, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.utils import floatToGoString
from sqlalchemy import Connection, select

from whosehand.catalogue import metrics
from whosehand.errors import Unreachable
from whosehand.records.jobs import State
from whosehand_services.access import archive, require_token

blueprint = Blueprint("monitoring", __name__)

_QUEUES = {"interactive": True, "bulk": False}


@blueprint.get("/healthz")
def health() -> dict[str, str]:
    """Say that the process answers."""
    return {"intake": "ok"}


@blueprint.get("/readyz")
def readiness() -> tuple[dict[str, str], int]:
    """Say whether work can be accepted, which needs no Redis.

    It asks for no token, so it names no address and no cause.
    """
    stores, found = archive().stores, {"catalogue": "ok", "store": "ok"}
    try:
        with stores.catalogue.reading() as connection:
            connection.execute(select(1))
    except Unreachable:
        found["catalogue"] = "unreachable"
    try:
        next(stores.blobs.keys("nothing/"), None)
    except Unreachable:
        found["store"] = "unreachable"
    return found, 503 if "unreachable" in found.values() else 200


@blueprint.get("/metrics")
def measurements() -> Response:
    """Give the metrics for Prometheus."""
    require_token()
    with archive().stores.catalogue.reading() as connection:
        return Response(generate_latest(_Collector(connection)), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Collector:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def collect(self) -> Iterator[Metric]:
        tasks, jobs = metrics.task_counts(self._connection), metrics.job_counts(self._connection)
        ready, running = ({name: tasks[s, urgent] for name, urgent in _QUEUES.items()} for s in ("ready", "running"))
        yield _gauge("queue_depth", "Tasks that wait for a worker.", "queue", ready)
        yield _gauge("tasks_running", "Tasks that a worker has in hand.", "queue", running)
        yield _gauge("jobs", "Jobs.", "state", {state: jobs[state] for state in get_args(State)})
        yield _gauge("pages", "The pages of jobs that have ended.", "outcome", metrics.page_counts(self._connection))
        times = HistogramMetricFamily("whosehand_step_seconds", "How long steps take.", labels=["step"])
        for step, (runs, seconds) in metrics.times(self._connection).items():
            buckets = zip(map(floatToGoString, metrics.BOUNDS), accumulate(runs), strict=True)
            times.add_metric([step], list(buckets), seconds)
        yield times


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"whosehand_{name}", meaning, labels=[label])
    for value, count in values.items():
        gauge.add_metric([value], count)
    return gauge
