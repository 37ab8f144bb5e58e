"""Named arrays as bytes: a run of `.npy` files, the first with the names, deflated. Never a pickle."""

import io
import zlib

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
    buffer = io.BytesIO(zlib.decompress(packed))
    return {str(name): np.load(buffer) for name in np.load(buffer)}
