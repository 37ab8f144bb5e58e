"""Python imports this at start-up in the workers under test, since its folder is on their PYTHONPATH.

It lets a test say, by a file named after a scan's checksum, what befalls a worker that opens the scan.
"""

import os
import signal
import time
from pathlib import Path

from whosehand.blobs.minio import MinioStore

_open = MinioStore.open


def _open_with_traps(store, key):
    trap = Path(os.environ["TRAPS"], key.rpartition("/")[2])
    with trap.with_suffix(".opened").open("a") as log:
        log.write(f"{os.getpid()}\n")
    if trap.with_suffix(".poison").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    while trap.with_suffix(".hold").exists():
        time.sleep(0.02)
    return _open(store, key)


MinioStore.open = _open_with_traps
