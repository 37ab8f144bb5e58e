"""Fetches, for an export, the user's own PAGE and ALTO files and the sizes of pages."""

from collections.abc import Generator
from dataclasses import dataclass

from sqlalchemy import Connection

from whosehand.blobs.protocol import BlobStore, scan_key
from whosehand.catalogue import layouts
from whosehand.errors import NotFound, PageFailed
from whosehand.records.entries import LayoutFile, LayoutName
from whosehand.sources import limits
from whosehand.sources.files import File
from whosehand.sources.xml_files import Element, parse_xml


@dataclass(frozen=True)
class StoredOriginals:
    """Implements `Originals`."""

    connection: Connection
    blobs: BlobStore

    def layout(self, scan: str, page: int, format: LayoutName) -> LayoutFile | None:
        return layouts.newest(self.connection, scan, page, format)

    def parsed(self, file: LayoutFile) -> Element:
        try:
            with self.blobs.open(scan_key(file.checksum)) as stored:
                data = stored.read(limits.MAX_TEXT_BYTES + 1)
        except NotFound:
            raise NotFound(f"{file.source} has gone from the store. Send it again, with its scan.") from None

        def stream() -> Generator[bytes, None, None]:
            yield data

        return parse_xml(File(file.source, stream, len(data)), with_comments=True)

    def size(self, scan: str, page: int) -> tuple[int, int] | None:
        from whosehand.reading.scans import open_scan

        try:
            with self.blobs.open(scan_key(scan)) as file, open_scan(file) as opened:
                return opened.size(page)
        except NotFound:
            raise NotFound(f"The scan {scan} has gone from the store. `whosehand check` says what to do.") from None
        except PageFailed:
            return None
