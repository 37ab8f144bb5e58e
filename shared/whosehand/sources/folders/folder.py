"""Lists a folder wherever it is kept, and looks up the names that lists and XML files give."""

import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePath
from typing import Generic, NamedTuple, TypeVar

from natsort import natsort_keygen, ns

from whosehand.sources.files import File, has_image_suffix, split_suffix

T = TypeVar("T")

_natural_key = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)
_SYSTEM_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
_SIDECARS = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini"}


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort names as `1r, 1v, 2r, 10r`, whatever order they came in."""
    return sorted(names, key=lambda name: (_natural_key(name), name))


def is_sidecar(name: str) -> bool:
    return name.startswith("._") or name.casefold() in _SIDECARS


def is_hidden_folder(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name.casefold() in _SYSTEM_FOLDERS


def is_absolute(path: str) -> bool:
    return bool(PurePath(path).anchor)


def join(source: str, name: str) -> str:
    """Add a name to the `source` of a folder. A source has forward slashes on every system."""
    return f"{source.rstrip('/')}/{name}" if source else name


class Names(Generic[T]):
    """Things by name. A name matches as it is spelt, else in any Unicode form, else in any case, if only one does."""

    def __init__(self, exact: Mapping[str, T]) -> None:
        self.exact = exact

    def match(self, name: str) -> T | None:
        if name in self.exact:
            return self.exact[name]
        composed = unicodedata.normalize("NFC", name)
        alike = self._by_loose_name.get(composed.casefold(), [])
        alike = [other for other in alike if unicodedata.normalize("NFC", other) == composed] or alike
        return self.exact[alike[0]] if len(alike) == 1 else None

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.exact:
            names[unicodedata.normalize("NFC", name).casefold()].append(name)
        return names


class Listing(NamedTuple):
    """What a folder holds, or why it cannot be listed."""

    files: Names[File]
    folders: "Names[Folder]"
    failure: str | None = None


class Folder(ABC):
    """Files and folders, listed on first use. No name leads out of a folder that has no `parent`."""

    is_link = False

    def __init__(self, source: str, parent: "Folder | None" = None) -> None:
        self.source = source
        self.parent = parent

    @cached_property
    def listing(self) -> Listing:
        return self._list()

    @abstractmethod
    def _list(self) -> Listing: ...

    @property
    def name(self) -> str:
        return self.source.rstrip("/").rpartition("/")[2]

    def lineage(self) -> "list[Folder]":
        """List the folders that were passed on the way here, outermost first, and this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def above(self) -> "Folder | None":
        """Find the folder that `..` names."""
        return self.parent

    def top(self, anchor: str) -> "Folder | None":
        """Find the folder at which an absolute path starts: `/`, or on Windows a drive or a network share."""
        return None

    def locate(self, reference: str) -> "Located | None":
        """Find the file that a path names from here, with either kind of slash, and the folder that holds it."""
        if file := self.listing.files.exact.get(reference):
            return self, file
        path, slash, name = reference.replace("\\", "/").rpartition("/")
        folder = self.descend(path + slash)
        file = folder.listing.files.match(name) if folder else None
        return (folder, file) if folder and file else None

    def descend(self, path: str) -> "Folder | None":
        """Find the folder that a path names from here."""
        path = path.replace("\\", "/")
        anchor = PurePath(path).anchor  # on Windows also a drive or a network share
        folder = self.top(anchor.replace("\\", "/")) if anchor else self
        for step in path[len(anchor) :].split("/"):
            if folder and step not in ("", "."):
                folder = folder.above() if step == ".." else folder.enter(step)
        return folder

    def enter(self, name: str) -> "Folder | None":
        return self.listing.folders.match(name)

    def image_called(self, stem: str) -> "Located | None":
        """Find the one image here that has this name before its suffix."""
        images = self._images_by_stem.match(stem) or []
        return (self, images[0]) if len(images) == 1 else None

    @cached_property
    def _images_by_stem(self) -> Names[list[File]]:
        images = defaultdict(list)
        for name, file in self.listing.files.exact.items():
            if has_image_suffix(name):
                images[split_suffix(name)[0]].append(file)
        return Names(images)


Located = tuple[Folder, File]


class Tree(Folder):
    """A folder made from the paths of the files below it: the inside of a ZIP file or a bag."""

    def __init__(self, source: str, below: Mapping[str, File], parent: Folder | None = None) -> None:
        super().__init__(source, parent)
        self._below = below

    def _list(self) -> Listing:
        files: dict[str, File] = {}
        deeper: dict[str, dict[str, File]] = defaultdict(dict)
        for path, file in self._below.items():
            name, slash, rest = path.partition("/")
            if slash:
                deeper[name][rest] = file
            else:
                files[name] = file
        folders = {name: Tree(join(self.source, name), below, self) for name, below in deeper.items()}
        return Listing(Names(files), Names(folders))
