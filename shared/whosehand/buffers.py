"""Has a process keep the memory that one page or upload has freed for the next, or give it back."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the numbers of these settings in glibc's malloc.h


def keep_buffers(largest: int = 32 * 2**20) -> None:
    """Stop glibc from handing buffers back to the system, from which the next page pays to fault them in again.

    Args:
        largest: The size in bytes of the largest that is kept. Each thread may keep four times as much in all.
    """
    if platform.system() == "Linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, largest)
        mallopt(_TRIM_THRESHOLD, 4 * largest)


def give_back_memory() -> None:
    """Have glibc hand back all that is free, also where it lies between blocks that are in use."""
    if platform.system() == "Linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
