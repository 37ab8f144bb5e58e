"""Tells what kind of thing a user has named, and hands it to the reader for that kind."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from whosehand.errors import UnusableInput
from whosehand.records.entries import LeftOut
from whosehand.sources.connections import Connections
from whosehand.sources.files import File, has_image_suffix, split_suffix
from whosehand.sources.folders.contents import FolderContents
from whosehand.sources.folders.disk import Disk, disk_file, printable
from whosehand.sources.folders.folder import Folder, Located
from whosehand.sources.folders.unlisted import files_without_a_row
from whosehand.sources.folders.walk import Walk, unwrap
from whosehand.sources.iiif.manifests import read_address, read_manifest
from whosehand.sources.lists.scan_list import LIST_SUFFIXES, ScanList
from whosehand.sources.lists.tables import NoFileColumn
from whosehand.sources.lists.text_files import TEXT_SUFFIXES
from whosehand.sources.mets.pages import MetsPage, mets_of, mets_pages
from whosehand.sources.page_alto.formats import format_of
from whosehand.sources.page_alto.layout import Layout, levelled
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.web.downloads import is_web_address
from whosehand.sources.xml_files import XML_SUFFIXES, parse_xml

Outcomes = Iterable[ScanSource | LeftOut]


def read_named(name: str, connections: Connections, *, known: bool) -> Outcomes:
    source = printable(name)
    if is_web_address(name):
        is_image = has_image_suffix(name.partition("?")[0])
        return [connections.web.as_scan(source)] if is_image else read_address(source, connections.web)
    if name.lower().startswith("s3://"):
        opened = connections.s3.open(source)
    elif os.path.isdir(name):  # noqa: PTH112 (a Path takes "" for this folder, and raises on a name that is too long)
        opened = Disk(source, Path(name), confined=True)
    elif os.path.lexists(name):
        opened = _local_file(name, connections)
    else:
        return [_named_region(name, connections)]
    if isinstance(opened, Folder):
        return FolderContents(Walk(connections).folder(opened), known=known)
    return _file(*opened, connections, known=known)


def _local_file(name: str, connections: Connections) -> Located:
    source, path = printable(name), Path(name)
    above, slash, _ = source.rpartition("/")
    folder = connections.folders.setdefault(above + slash, Disk(above or slash, path.parent, confined=False))
    return folder, disk_file(source, path, is_link=path.is_symlink())


def _named_region(name: str, connections: Connections) -> ScanSource:
    """Read a name such as `layout.xml#r1` as one region. Any other name that is no file is an error."""
    path, _, region = name.rpartition("#")
    if split_suffix(path)[1] in XML_SUFFIXES and os.path.lexists(path):
        folder, file = _local_file(path, connections)
        if layout_format := format_of(parse_xml(file)):
            return Layout(file, folder, layout_format).region(printable(region))
    if "://" in name:
        raise UnusableInput(f"{printable(name)} cannot be fetched. Addresses begin with http://, https:// or s3://.")
    raise UnusableInput(f"{printable(name) or 'An empty name'} does not exist. Check the path.")


def _file(folder: Folder, file: File, connections: Connections, *, known: bool) -> Outcomes:
    if file.is_scan():
        return [file.as_scan()]
    if file.suffix in LIST_SUFFIXES:
        return ScanList(file, folder, connections)
    if file.suffix in TEXT_SUFFIXES:
        with suppress(NoFileColumn):
            return ScanList(file, folder, connections)
    if file.suffix in (".xls", ".ods", ".numbers"):
        raise UnusableInput(f"{file.source} is a kind of spreadsheet that is not read. Save it as xlsx or CSV UTF-8.")
    if file.suffix == ".zip":
        root, beside = unwrap(connections.unzip(file), split_suffix(file.source)[0])
        return [*beside, *FolderContents(Walk(connections).folder(root, in_zip=True), known=known)]
    if file.suffix in XML_SUFFIXES:
        return _xml(folder, file, connections)
    if file.suffix in (".json", ".jsonld") or b"iiif.io/api/presentation" in file.head().replace(b"\\", b""):
        return read_manifest(file.read(), file.source, connections.web)
    return [file.as_scan()]  # it will fail by name


def _xml(folder: Folder, file: File, connections: Connections) -> Outcomes:
    root = parse_xml(file)
    if layout_format := format_of(root):
        layout = Layout(file, folder, layout_format)
        return list(layout.regions()) or [layout.whole()]
    if (mets := mets_of(root)) is None:
        return [File.failed(file.source, "It is XML, but not a PAGE, ALTO or METS file with a page.").as_scan()]
    pages = mets_pages(mets, file.source, folder)
    if not pages:
        raise UnusableInput(f"{file.source} has no pages: no structMap in it points to an image. Name the folder.")
    listed = {copy: holder for page in pages for copy, holder in page.copies.items()}
    outcomes = [outcome for page in pages for outcome in _mets_page(page, folder, connections)]
    return [*outcomes, *files_without_a_row(file.source, folder, listed)]


def _mets_page(page: MetsPage, folder: Folder, connections: Connections) -> Iterator[ScanSource | LeftOut]:
    yield from page.lost_master
    if isinstance(page.image, str):
        yield connections.web.as_scan(page.image, **page.fields)
        return
    layouts = []
    for file in page.layouts:
        try:
            if layout_format := format_of(parse_xml(file)):
                layouts.append(Layout(file, folder, layout_format, page.image))
        except UnusableInput as error:
            yield LeftOut(source=file.source, reason=str(error))
    words = max((layout.words() for layout in layouts), key=len, default=())
    turned_page = next(filter(None, (layout.turned_page() for layout in layouts)), None)
    originals = tuple(layout.original for layout in layouts)
    yield page.image.as_scan(originals, words=words, **levelled(page.image, turned_page, page.fields))
