"""Visits every file below a folder, in natural order, through ZIP files, bags and links."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from whosehand.errors import UnusableInput
from whosehand.records.entries import LeftOut
from whosehand.sources import limits
from whosehand.sources.connections import Connections
from whosehand.sources.files import File
from whosehand.sources.folders.bags import is_bag, open_bag
from whosehand.sources.folders.disk import Disk, printable
from whosehand.sources.folders.folder import Folder, is_hidden_folder, is_sidecar, natural_order


@dataclass(frozen=True)
class WalkedFile:
    """A file that the walk came to."""

    file: File
    folder: Folder
    subfolder: str | None
    """The first-level subfolder that it is in."""
    hides_pages: bool = False
    """It stands for a folder, ZIP file or bag that cannot be opened."""


@dataclass(frozen=True)
class _Place:
    depth: int = 0
    subfolder: str | None = None
    in_zip: bool = False


class Walk:
    """One pass through a folder, which enters no folder twice."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._entered: dict[Path, str] = {}

    def folder(self, root: Folder, *, in_zip: bool = False) -> Iterator[WalkedFile | LeftOut]:
        if root.listing.failure:
            raise UnusableInput(f"{root.source} cannot be read. {root.listing.failure}")
        if isinstance(root, Disk):
            self._entered[root.real_path] = root.source
        return self._folder(root, _Place(in_zip=in_zip))

    def _folder(self, folder: Folder, place: _Place) -> Iterator[WalkedFile | LeftOut]:
        if is_bag(folder):
            folder, around = open_bag(folder)
            yield from (LeftOut(source=file.source, reason="It is not part of the bag's payload.") for file in around)
        files, folders = folder.listing.files.exact, folder.listing.folders.exact
        for name in natural_order(files.keys() | folders.keys()):
            if name in files:
                yield from self._file(name, files[name], folder, place)
            if name in folders:
                inside = replace(place, depth=place.depth + 1, subfolder=place.subfolder if place.depth else name)
                yield from self._subfolder(name, folders[name], inside)

    def _file(self, name: str, file: File, folder: Folder, place: _Place) -> Iterator[WalkedFile | LeftOut]:
        if is_sidecar(name):
            yield LeftOut(source=file.source, reason="It is a sidecar file of the operating system.")
        elif file.suffix != ".zip":
            yield WalkedFile(file, folder, place.subfolder)
        else:
            try:
                if place.in_zip:
                    raise UnusableInput("A ZIP file inside a ZIP file is not opened. Unpack the outer one.")
                inside = replace(place, depth=place.depth + 1, in_zip=True)
                yield from self._folder(self._connections.unzip(file), inside)
            except UnusableInput as error:
                yield WalkedFile(File.failed(file.source, str(error)), folder, place.subfolder, hides_pages=True)

    def _subfolder(self, name: str, folder: Folder, place: _Place) -> Iterator[WalkedFile | LeftOut]:
        if is_hidden_folder(name):
            yield LeftOut(source=folder.source, reason="It is a hidden or system folder. Name it to have it read.")
        elif reason := self._repeats(folder):
            yield LeftOut(source=folder.source, reason=reason)
        else:
            try:
                if place.depth > limits.MAX_FOLDER_DEPTH:
                    raise UnusableInput(f"It lies deeper than the limit of {limits.MAX_FOLDER_DEPTH} folders.")
                if folder.listing.failure:
                    raise UnusableInput(folder.listing.failure)
                yield from self._folder(folder, place)
            except UnusableInput as error:
                yield WalkedFile(File.failed(folder.source, str(error)), folder, place.subfolder, hides_pages=True)

    def _repeats(self, folder: Folder) -> str | None:
        """Tell why a folder on disk is not entered: links may lead in a circle, or to one place twice."""
        if not isinstance(folder, Disk):
            return None
        target = folder.real_path
        if target in self._entered:
            return f"It is the same folder as {self._entered[target]}."
        if folder.is_link:
            root = next(iter(self._entered))
            if root.is_relative_to(target):
                return "It is a link to a folder that holds this one."
            if target.is_relative_to(root) and not any(map(is_hidden_folder, target.relative_to(root).parts)):
                return f"It is a link to {printable(str(target.relative_to(root)))}, which is read in its own place."
        self._entered[target] = folder.source
        return None


def unwrap(root: Folder, stem: str) -> tuple[Folder, list[LeftOut]]:
    """Find the one folder that a ZIP file's content is wrapped in, and what lies beside that; else the root.

    A lone folder that has no subfolders and is not called like the ZIP file is no wrapper: it may name a writer.
    """
    files, folders = root.listing.files.exact, root.listing.folders.exact
    visible = [name for name in folders if not is_hidden_folder(name)]
    pages = (file.suffix == ".zip" or file.is_scan() for name, file in files.items() if not is_sidecar(name))
    if len(visible) != 1 or is_bag(root) or any(pages):
        return root, []
    wrapper = folders[visible[0]]
    if visible[0] != stem and all(map(is_hidden_folder, wrapper.listing.folders.exact)):
        return root, []
    beside = [file.source for file in files.values()] + [
        other.source for other in folders.values() if other is not wrapper
    ]
    return wrapper, [
        LeftOut(source=source, reason="It lies outside the folder that holds the scans.") for source in beside
    ]
