"""What passes between a reducer and its map steps."""

from whosehand.catalogue import tasks
from whosehand.catalogue.tasks import Task
from whosehand.errors import UnusableInput
from whosehand.methods.protocol import Arrays
from whosehand.pipeline.packing import unpack
from whosehand.pipeline.worker_cache import WorkerCache


def shared_by_parent(cache: WorkerCache, task: Task) -> Arrays:
    """Read the input of a task's reducer."""
    with cache.catalogue.reading() as connection:
        payload = tasks.parent_payload(connection, task)
    if payload is None:
        raise UnusableInput("The job has been stopped.")
    return unpack(payload)


def outputs_of_children(cache: WorkerCache, task: Task) -> list[Arrays]:
    """Read what a reducer's children gave, in the order in which they were made."""
    with cache.catalogue.reading() as connection:
        if not (outputs := tasks.outputs(connection, task)):
            raise UnusableInput("The job has been stopped.")
    return [unpack(output) for output, _ in outputs]
