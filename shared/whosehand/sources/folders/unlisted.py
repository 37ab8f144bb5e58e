"""Finds the scans that lie with a list's files, but have no row in it."""

from collections.abc import Iterator, Mapping
from itertools import islice

from whosehand.records.entries import LeftOut
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder, is_hidden_folder, is_sidecar, natural_order

_LOOK_AT_MOST = 200
"""A list may lie in a home folder. A subfolder that no row reaches into is searched this far, then reported whole."""


def files_without_a_row(source: str, home: Folder, listed: Mapping[File, Folder]) -> Iterator[LeftOut]:
    """Look in each folder that holds a listed file, and below the list's own folder if its files are there."""
    holders = dict.fromkeys(listed.values())
    reached = dict.fromkeys(above for folder in holders for above in _from(home, folder))
    for folder in reached | holders:
        files = list(_files(folder))
        for inner in _subfolders(folder) if folder in reached else ():
            if inner not in reached:
                below = list(islice(_below(inner), _LOOK_AT_MOST + 1))
                if len(below) > _LOOK_AT_MOST:
                    yield LeftOut(source=inner.source, reason=f"It is a large folder without a row in {source}.")
                else:
                    files += [file for file in below if isinstance(file, File)]
        for file in files:
            if file not in listed and file.is_scan():
                yield LeftOut(source=file.source, reason=f"It is a file without a row in {source}.")


def _from(home: Folder, folder: Folder) -> list[Folder]:
    lineage = folder.lineage()
    return lineage[lineage.index(home) :] if home in lineage else []


def _files(folder: Folder) -> Iterator[File]:
    files = folder.listing.files.exact
    return (files[name] for name in natural_order(files) if not is_sidecar(name))


def _subfolders(folder: Folder) -> Iterator[Folder]:
    folders = folder.listing.folders.exact
    return (folders[name] for name in natural_order(folders) if not (is_hidden_folder(name) or folders[name].is_link))


def _below(folder: Folder) -> Iterator[File | Folder]:
    yield folder
    yield from _files(folder)
    for inner in _subfolders(folder):
        yield from _below(inner)
