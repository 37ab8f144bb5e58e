import hashlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as stn

from whosehand.blobs.verified import Verified
from whosehand.errors import PageFailed
from whosehand.pipeline.packing import pack, unpack

arrays = stn.arrays(st.sampled_from(["u1", "i8", "f2", "?", "U3"]), stn.array_shapes(min_dims=0, min_side=0))


@given(st.dictionaries(st.text("abcé_", min_size=1), arrays))
def test_packing_loses_nothing(named):
    unpacked = unpack(pack(named))
    assert list(unpacked) == list(named)
    for name, array in named.items():
        np.testing.assert_array_equal(unpacked[name], array, strict=True)


def drain(content, promised, step):
    stream = Verified(io.BytesIO(content), hashlib.sha256(promised).hexdigest(), len(promised))
    return b"".join(iter(lambda: stream.read(step), b""))


@given(st.binary(), st.integers(1, 9))
def test_the_promised_bytes_pass(content, step):
    assert drain(content, content, step) == content


@given(st.binary(min_size=1), st.integers(1, 9), st.booleans())
def test_a_cut_or_changed_stream_does_not_end(promised, step, cut):
    with pytest.raises(PageFailed):
        drain(promised[:-1] + (b"" if cut else bytes([promised[-1] ^ 1])), promised, step)
