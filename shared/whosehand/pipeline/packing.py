"""Named arrays as bytes: a run of `.npy` files, the first with the names, deflated. Never a pickle."""

import io
import math
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from whosehand.methods.protocol import Arrays


def pack(arrays: Arrays) -> bytes:
    """Turn named arrays into bytes."""
    buffer = io.BytesIO()
    for array in (np.array(list(arrays), dtype=str), *arrays.values()):
        np.save(buffer, array, allow_pickle=False)
    return zlib.compress(buffer.getvalue(), level=1)


def unpack(packed: bytes) -> Arrays:
    """Read back what `pack` made."""
    content, start, arrays = zlib.decompress(packed), 0, []
    while start < len(content):
        body = start + 10 + int.from_bytes(content[start + 8 : start + 10], "little")
        shape, is_by_column, dtype = _header(content[start:body])
        flat = np.frombuffer(content, dtype, math.prod(shape), body)
        arrays.append(flat.copy().reshape(shape, order="F" if is_by_column else "C"))
        start = body + flat.nbytes
    names, *values = arrays
    return dict(zip(names.tolist(), values, strict=True))


@lru_cache(256)
def _header(raw: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Parse the header of a `.npy` file. That takes longer than all the rest, and signatures share a few."""
    file = io.BytesIO(raw)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)
