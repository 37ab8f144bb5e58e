"""Unpacks an export of PAGE or ALTO files, and never over a file that is there: it may be the user's own."""

from pathlib import Path
from typing import IO
from zipfile import ZipFile

from whosehand.errors import UnusableInput, UsageError


def unpack(packed: IO[bytes], target: Path) -> None:
    """Unpack a ZIP file into a folder or, if the target ends in `.xml`, its only file under that name."""
    with ZipFile(packed) as archive:
        names, is_one_file = archive.namelist(), target.suffix.lower() == ".xml" and not target.is_dir()
        if is_one_file and len(names) != 1:
            raise UsageError(f"There are {len(names)} files to write. Give --output FOLDER or --output FILE.zip.")
        paths = [target] if is_one_file else [target / name for name in names]
        if taken := next((path for path in paths if path.exists() or path.is_symlink()), None):
            raise UnusableInput(
                f"{taken} exists, and is not replaced, so nothing was written. Choose a new name or folder."
            )
        try:
            if is_one_file:
                target.write_bytes(archive.read(names[0]))
            else:
                target.mkdir(exist_ok=True)
                archive.extractall(target)
        except OSError as error:
            raise UnusableInput(f"{target} cannot be written: {error.strerror}.") from error
