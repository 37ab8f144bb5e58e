"""Opens and replaces files that other processes may be using, which Windows does not allow by default."""

import sys
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os
    from ctypes import wintypes

    _READ, _SHARE_ALL, _EXISTING = 0x80000000, 0x7, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = (
        *(wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID),
        *(wintypes.DWORD, wintypes.DWORD, wintypes.HANDLE),
    )

    def open_shared(path: Path) -> BinaryIO:
        """Open a file for reading, so that it can still be erased: a worker keeps a long scan open."""
        handle = _create_file(str(path), _READ, _SHARE_ALL, None, _EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")

    def replace_shared(new: Path, path: Path) -> None:
        """Give `new` the name `path`. A file that is open cannot be overwritten, but it can be moved aside."""
        try:
            new.replace(path)
        except PermissionError:
            old = path.replace(new.with_suffix(".old"))
            new.replace(path)
            old.unlink()

else:

    def open_shared(path: Path) -> BinaryIO:
        """Open a file for reading."""
        return path.open("rb")

    def replace_shared(new: Path, path: Path) -> None:
        """Give `new` the name `path`."""
        new.replace(path)
