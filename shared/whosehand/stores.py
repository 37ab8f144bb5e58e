"""The places where an archive lives."""

import os
from dataclasses import dataclass
from pathlib import Path

from whosehand.blobs.folder import FolderStore
from whosehand.blobs.protocol import BlobStore
from whosehand.catalogue.database import Catalogue

CATALOGUE_FILE = "catalogue.sqlite"


@dataclass(frozen=True)
class Stores:
    """The catalogue, which is the truth, and the blob store with the scans."""

    catalogue: Catalogue
    blobs: BlobStore
    shards: Path | None = None
    """The folder for this machine's copy of the signatures. Without one, a worker uses a temporary folder."""

    @classmethod
    def in_folder(cls, folder: Path, *, durable: bool = True) -> "Stores":
        return cls(
            Catalogue.at(folder / CATALOGUE_FILE, durable=durable), FolderStore(folder / "blobs"), folder / "shards"
        )

    @classmethod
    def read_only_in(cls, folder: Path, scratch: Path) -> "Stores":
        """An archive folder that cannot be written. `scratch` is an empty folder that outlives the stores."""
        return cls(Catalogue.read_only_at(folder / CATALOGUE_FILE, scratch), FolderStore(folder / "blobs"))

    def erase_from_shards(self) -> None:
        """Take the pages that the catalogue has erased out of this machine's shards."""
        if self.shards and self.shards.exists():
            from whosehand.shards.erasure import follow_erasures

            follow_erasures(self.shards, self.catalogue)


def is_read_only(folder: Path) -> bool:
    """Whether a folder holds an archive that this user may not change."""
    catalogue = folder / CATALOGUE_FILE
    return catalogue.exists() and not (os.access(folder, os.W_OK) and os.access(catalogue, os.W_OK))
