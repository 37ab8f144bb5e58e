"""Reads the depth and the levels from a JPEG 2000 header (ISO 15444-1), since no decoder reports them."""

import struct
from typing import BinaryIO, NamedTuple

from whosehand.errors import PageFailed
from whosehand.reading import limits

_START, _SIZE, _CODING_STYLE = b"\xff\x4f", b"\xff\x51", b"\xff\x52"


class Codestream(NamedTuple):
    """What decides how a JPEG 2000 image is decoded."""

    depth: int
    """Bits per sample."""
    levels: int
    """How many times the image can be halved while it is decoded."""

    def check_halvings(self, needed: int) -> None:
        if needed > self.levels:
            raise PageFailed(
                "The JPEG 2000 image has no resolution level that decodes within the limit of "
                f"{limits.MAX_DECODED_BYTES // 10**6} MB. Send a copy with five levels or more."
            )


def read_codestream(file: BinaryIO) -> Codestream:
    file.seek(0)
    while (head := file.read(2)) != _START:  # a JP2 file: a run of boxes, one of which holds the codestream
        start = file.tell() - 2
        length, kind = struct.unpack(">I4s", head + file.read(6))
        if length == 1:
            (length,) = struct.unpack(">Q", file.read(8))
        if kind != b"jp2c":
            if length < 8:
                raise ValueError("it holds no image")
            file.seek(start + length)
    segments: dict[bytes, bytes] = {}
    while _CODING_STYLE not in segments:
        marker, length = struct.unpack(">2sH", file.read(4))
        if marker[0] != 0xFF or length < 2:
            raise ValueError("its header is broken")
        segments[marker] = file.read(length - 2)
    return Codestream(depth=(segments[_SIZE][36] & 0x7F) + 1, levels=segments[_CODING_STYLE][5])
