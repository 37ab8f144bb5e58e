"""The command line that the fitting commands share."""

import argparse
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    data: Path
    clones: Path
    work: Path
    fonts: Path


def parse_folders(description: str | None) -> Folders:
    """Read the folders from the program's arguments."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds corpus.csv, cursive/ and copiste/")
    parser.add_argument("clones", type=Path, help="holds a clone of each repository of corpus.csv, as OWNER/NAME")
    parser.add_argument("work", type=Path, help="where to keep what is done, so that a stopped run can go on")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"), help="where the fonts are installed")
    folders = Folders(**vars(parser.parse_args()))
    if not (folders.data / "corpus.csv").is_file():
        parser.error(f"there is no corpus.csv in {folders.data}")
    return folders
