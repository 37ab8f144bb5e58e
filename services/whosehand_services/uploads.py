"""Takes in a scan whose checksum the sender has not given."""

import hashlib
import shutil
from tempfile import SpooledTemporaryFile
from typing import IO

from whosehand.errors import Unreachable
from whosehand_services.access import archive


def receive(stream: IO[bytes]) -> str:
    """Store a scan, unless the archive has it, and return its checksum."""
    with SpooledTemporaryFile(max_size=8 * 2**20) as file:
        try:
            shutil.copyfileobj(stream, file)
        except OSError as error:
            raise Unreachable(f"The service cannot take the scan in: {error.strerror or error}.") from error
        size = file.tell()
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if archive().missing([checksum]):
            file.seek(0)
            archive().store(file, checksum, size)  # type: ignore[arg-type]
    return checksum
