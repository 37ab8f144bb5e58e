"""The two queues in Redis. They hold only the next few tasks; the backlog stays in the catalogue."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from whosehand.catalogue.tasks import ReadyTask
from whosehand.errors import Unreachable, UsageError
from whosehand_workers.app import QUEUES, SOCKET_SECONDS, create_app


class Queues:
    """The queues in Redis. Every call raises `Unreachable` while Redis is down. Safe to use from several threads."""

    def __init__(self, redis_url: str) -> None:
        try:
            self._redis = Redis.from_url(
                redis_url,
                socket_timeout=SOCKET_SECONDS,
                socket_connect_timeout=SOCKET_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            raise UsageError("WHOSEHAND_REDIS_URL must have the form redis://:PASSWORD@HOST:PORT/0.") from None
        self._app = create_app(redis_url)

    def length(self, urgent: bool) -> int:
        with _reaching():
            return self._redis.llen(QUEUES[urgent])

    def send(self, tasks: Iterable[ReadyTask]) -> None:
        """Publish tasks. Only the task's id is acted on. Its job and subject are there for Flower and the log."""
        with _reaching(), self._app.producer_or_acquire() as producer:
            for task in tasks:
                names = {"task": task.id, "job": task.job_id, "subject": task.subject}
                queue = QUEUES[task.urgent]
                self._app.send_task(task.step, kwargs=names, queue=queue, producer=producer, ignore_result=True)

    def take_turn(self, seconds: float) -> bool:
        """Return true for one caller, among all processes, in each stretch of so many seconds."""
        with _reaching():
            return bool(self._redis.set("whosehand:turn", "", nx=True, px=round(seconds * 1000)))

    def close(self) -> None:
        self._app.close()
        self._redis.close()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError, OSError) as error:
        raise Unreachable(f"Redis cannot be used: {error}") from error
