"""Checks that a stream holds the bytes that were promised, while it is read."""

import hashlib

from whosehand.blobs.protocol import Readable
from whosehand.errors import PageFailed


class Verified:
    """A stream that checks its content.

    If that is wrong, it raises in place of the last bytes, so that a store never completes a wrong upload.
    """

    def __init__(self, stream: Readable, checksum: str, size: int) -> None:
        self._stream, self._checksum, self._left = stream, checksum, size
        self._digest = hashlib.sha256()
        if size == 0:
            self._check()

    def read(self, size: int = -1, /) -> bytes:
        wanted = self._left if size < 0 else min(size, self._left)
        if wanted == 0:
            return b""
        chunk = self._stream.read(wanted)
        self._digest.update(chunk)
        self._left -= len(chunk)
        if not chunk or not self._left:
            self._check()
        return chunk

    def _check(self) -> None:
        if self._left or self._digest.hexdigest() != self._checksum:
            raise PageFailed("The bytes sent do not match their checksum: the file changed or was cut. Send it again.")
