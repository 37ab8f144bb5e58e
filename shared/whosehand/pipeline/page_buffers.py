"""Has a worker process keep the memory that one page has freed for the next."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the numbers of these settings in glibc's malloc.h


def keep_page_buffers() -> None:
    """Stop glibc from handing each page's arrays back to the system, which the next page pays to fault in again."""
    if platform.system() == "Linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_TRIM_THRESHOLD, 128 * 2**20)
