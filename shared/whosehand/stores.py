"""The two places where an archive lives."""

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

    @classmethod
    def in_folder(cls, folder: Path, *, durable: bool = True) -> "Stores":
        return cls(Catalogue.at(folder / CATALOGUE_FILE, durable=durable), FolderStore(folder / "blobs"))
