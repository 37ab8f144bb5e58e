"""Python imports this at start-up in the workers under test, since its folder is on their PYTHONPATH.

It lets a test say, by a file named after a scan's checksum, what befalls a worker that opens the scan, and see
which workers are in the middle of a task.
"""

import os
import signal
import time
from pathlib import Path

from whosehand.blobs.minio import MinioStore
from whosehand.pipeline.execute import Executor

_open, _execute = MinioStore.open, Executor.execute


def _open_with_traps(store, key):
    trap = Path(os.environ["TRAPS"], key.rpartition("/")[2])
    with trap.with_suffix(".opened").open("a") as log:
        log.write(f"{os.getpid()}\n")
    if trap.with_suffix(".poison").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    while trap.with_suffix(".hold").exists():
        time.sleep(0.02)
    return _open(store, key)


def _execute_in_sight(executor, task_id):
    busy = Path(os.environ["TRAPS"], f"{os.getpid()}.busy")
    busy.touch()
    try:
        return _execute(executor, task_id)
    finally:
        busy.unlink(missing_ok=True)


MinioStore.open, Executor.execute = _open_with_traps, _execute_in_sight
