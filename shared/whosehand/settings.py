"""Limits and timings that several parts must agree on."""

import os

MAX_SCAN_BYTES = 4 * 2**30
MAX_JOB_ENTRIES = 200_000
MAX_JSON_BYTES = 256 * 2**20
MAX_ROWS_PER_REQUEST = 1_000

URGENT_ENTRIES = 8
"""A job that asks about at most this many pages overtakes larger ones."""

KEPT_DAYS = 30.0
"""Unless told otherwise, pruning spares the jobs that ended within so many days."""

IN_MEMORY = 4_096
"""A question about more pages or references than this is answered from the shards."""

LEASE_SECONDS = 20.0
"""A task whose worker has been silent for this long may be given to another."""

MODEL_PATIENCE_SECONDS = 60.0
"""A job that no worker with its model has been at for this long is started over by a worker with another."""

MAX_ATTEMPTS = 3
"""A task that has ended its process this many times is given up."""

PAGE_SECONDS = 600.0
JOB_STEP_SECONDS = 6 * 3600.0
"""How long a step on one page, and one on a whole job, may run before its process is ended."""

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
    "1",
)
"""The environment of a worker process. There is one per core, so threads inside it would only compete."""


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
