"""Scripts, run with `python -m`. Each uses one thread, as a worker does: idle BLAS threads spin, and would be timed."""

import os

from whosehand.settings import ONE_THREAD

os.environ.update(ONE_THREAD)
