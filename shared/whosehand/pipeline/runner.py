"""What the archive asks of whatever runs its tasks."""

from typing import Protocol


class Runner(Protocol):
    """Gets tasks to `Executor.execute`. The catalogue keeps their state, so a runner may repeat itself."""

    def start(self, job_id: str) -> None:
        """See to it that a job's tasks are run, and return at once. Cheap when they already are being run."""

    def close(self) -> None:
        """Stop. Jobs that have not ended can be started again."""
