"""Files from a browser, read as the folder that they came from: with its subfolders, ZIP files, METS files and list.

Scans are uploaded one at a time beforehand, so that each can be tried again. Other files come attached to the form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePosixPath
from posixpath import normpath
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from pydantic import ValidationError
from werkzeug.datastructures import FileStorage

from whosehand.archive.local import DirectArchive
from whosehand.archive.upload import upload_scans
from whosehand.blobs.protocol import scan_key
from whosehand.errors import UnusableInput
from whosehand.records.base import Checksum, Record, Text, explain
from whosehand.records.entries import Entry, LeftOut
from whosehand.sources.connections import Connections
from whosehand.sources.files import CHUNK_BYTES, Chunks, File, split_suffix
from whosehand.sources.folders.contents import FolderContents
from whosehand.sources.folders.disk import disk_file
from whosehand.sources.folders.folder import Folder, Tree, is_hidden_folder, is_sidecar
from whosehand.sources.folders.walk import Walk, unwrap
from whosehand.sources.gather import check_ids
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.web.downloads import is_web_address
from whosehand_services.review.dropped_lists import read_list

_NOT_SENT = "The file could not be uploaded. Submit it again."
_ON_THE_WEB = "It is on the web, and the service fetches no address. Download the scan and submit it."


class Upload(Record):
    """A scan that the browser has uploaded or, without a checksum, has given up on."""

    path: Text
    checksum: Checksum | None = None


def read_dropped(
    archive: DirectArchive, uploads: Sequence[Upload], attached: Sequence[FileStorage], list_path: str, *, known: bool
) -> tuple[list[Entry], list[LeftOut]]:
    """Read a browser's files into entries of stored scans, and files left out.

    With `known`, subfolders name writers.
    """
    with TemporaryDirectory(prefix="whosehand-") as scratch, Connections() as connections:
        files, checksums = _files(archive, uploads, attached, Path(scratch))
        found, left_out = _sorted_out(files, list_path, connections, known=known)
        return _stored(archive, found, checksums), left_out


def preview_dropped(
    archive: DirectArchive, uploads: Sequence[Upload], attached: Sequence[FileStorage], list_path: str
) -> tuple[list[Entry], list[Entry]]:
    """Find the entries that `read_dropped` would give with `known`, and without. No scan need be uploaded yet."""
    with TemporaryDirectory(prefix="whosehand-") as scratch, Connections() as connections:
        files, _ = _files(archive, uploads, attached, Path(scratch))
        by_folder, plain = (_sorted_out(files, list_path, connections, known=known)[0] for known in (True, False))
        return [item.entry for item in by_folder], [item.entry for item in plain]


def _sorted_out(
    files: dict[str, File], list_path: str, connections: Connections, *, known: bool
) -> tuple[list[ScanSource], list[LeftOut]]:
    """Sort files into the scans of a job and those that are left out."""
    try:
        outcomes = (
            read_list(files, list_path, connections) if list_path else _walk(Tree("", files), connections, known=known)
        )
    except ValidationError as error:
        raise UnusableInput(f"The files cannot be used. {explain(error)}") from error
    found = [_without_fetching(item) for item in outcomes if isinstance(item, ScanSource)]
    used = {name for item in found for name in (item.entry.source, normpath(item.entry.source))}
    left_out = [file for file in outcomes if isinstance(file, LeftOut) and file.source not in used]
    if not found:
        example = f" {left_out[0].source}: {left_out[0].reason}" if left_out else ""
        raise UnusableInput(f"There is no scan among the files. Choose images or PDF files.{example}")
    check_ids(found)
    return found, left_out


def _stored(archive: DirectArchive, found: Sequence[ScanSource], checksums: dict[str, str]) -> list[Entry]:
    """Give each entry with its checksum, once the scans that came attached or in ZIP files are stored too."""
    uploaded = [item.entry.source in checksums and not item.entry.failure for item in found]
    others = [item for item, is_stored in zip(found, uploaded, strict=True) if not is_stored]
    sent = iter(upload_scans(others, archive.missing, partial(_put, archive), lambda done, total: None))
    return [
        item.entry.model_copy(update={"checksum": checksums[item.entry.source]}) if is_stored else next(sent)
        for item, is_stored in zip(found, uploaded, strict=True)
    ]


def _files(
    archive: DirectArchive, uploads: Sequence[Upload], attached: Sequence[FileStorage], scratch: Path
) -> tuple[dict[str, File], dict[str, str]]:
    """Gather the files by path, and the checksums of those that are stored. Two files of one name are both kept."""
    files: dict[str, File] = {}
    checksums: dict[str, str] = {}
    for upload in dict.fromkeys(uploads):
        path = _free(upload.path, files)
        if upload.checksum:
            files[path], checksums[path] = File(path, partial(_chunks, archive, upload.checksum)), upload.checksum
        else:
            files[path] = File.failed(path, _NOT_SENT)
    for number, attachment in enumerate(attached):
        path, copy = _free(Upload.checked(path=attachment.filename).path, files), scratch / str(number)
        with copy.open("wb") as out:
            copyfileobj(attachment.stream, out)
        files[path] = disk_file(path, copy)
    return files, checksums


def _free(path: str, taken: dict[str, File]) -> str:
    wanted = PurePosixPath(path.lstrip("/") or "unnamed")
    others = (f"{str(wanted).removesuffix(wanted.suffix)} ({number}){wanted.suffix}" for number in count(2))
    return str(wanted) if str(wanted) not in taken else next(name for name in others if name not in taken)


def _walk(root: Folder, connections: Connections, *, known: bool) -> list[ScanSource | LeftOut]:
    if zipped := _lone_zip(root, connections):
        top, beside = unwrap(connections.unzip(zipped), split_suffix(PurePosixPath(zipped.source).name)[0])
        others = (file for file in _files_below(root) if file is not zipped)
        beside += [LeftOut(source=file.source, reason="It is not an image.") for file in others]
    else:
        top, beside = unwrap(root, "")
    return [*beside, *FolderContents(Walk(connections).folder(top, in_zip=bool(zipped)), known=known)]


def _lone_zip(root: Folder, connections: Connections) -> File | None:
    """Find the ZIP file that holds all the scans, and is to be read in place of what was dropped.

    One that lies in a folder is so only if it has several subfolders. Otherwise that folder may name its writer.
    """
    files = (file for file in _files_below(root) if not is_sidecar(PurePosixPath(file.source).name))
    holders = list(islice((file for file in files if file.suffix == ".zip" or file.is_scan()), 2))
    if len(holders) != 1 or (zipped := holders[0]).suffix != ".zip" or zipped.source.count("/") > 1:
        return None
    if "/" not in zipped.source:
        return zipped
    top, _ = unwrap(connections.unzip(zipped), "")
    return zipped if sum(not is_hidden_folder(name) for name in top.listing.folders.exact) > 1 else None


def _files_below(folder: Folder) -> Iterator[File]:
    waiting = [folder]
    while waiting:
        listing = waiting.pop().listing
        yield from listing.files.exact.values()
        waiting += listing.folders.exact.values()


def _without_fetching(item: ScanSource) -> ScanSource:
    if not is_web_address(item.entry.source):
        return item
    return replace(item, entry=item.entry.model_copy(update={"failure": _ON_THE_WEB}))


def _chunks(archive: DirectArchive, checksum: str) -> Chunks:
    with archive.stores.blobs.open(scan_key(checksum)) as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _put(archive: DirectArchive, found: ScanSource, path: Path, checksum: str) -> None:
    with path.open("rb") as file:
        archive.store(file, checksum, path.stat().st_size)
