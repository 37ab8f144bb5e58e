"""The PAGE and ALTO files that came with scans. They lie in the store as scans do, and go with their pages."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import layouts, pages
from whosehand.records.entries import Entry, LayoutFile


def add(connection: Connection, files: Iterable[LayoutFile]) -> None:
    """Note which page each file describes. One that is given again becomes its page's newest."""
    by_key = {(file.scan, file.page, file.checksum): file.model_dump() | {"given": time.time()} for file in files}
    for chunk in chunks(sorted(by_key)):
        upsert(connection, layouts, [by_key[key] for key in chunk], "source", "place", "given")


def newest(connection: Connection, scan: str, page: int, format: str) -> LayoutFile | None:
    """Find the last file of one format that came with a page."""
    found = select(*layouts.c[*LayoutFile.model_fields]).where(layouts.c.scan == scan, layouts.c.page == page)
    newest_first = found.where(layouts.c.format == format).order_by(layouts.c.given.desc(), layouts.c.checksum)
    row = connection.execute(newest_first.limit(1)).mappings().first()
    return LayoutFile.model_validate(dict(row)) if row else None


def drop_of_erased(connection: Connection, erased: Iterable[Entry]) -> None:
    """Forget the files of the erased pages: of a whole page always, and of a region if it was its page's last."""
    gone = {(entry.checksum or "", entry.page or 1) for entry in erased}
    described = select(layouts.c.scan).distinct()
    for chunk in chunks({scan for scan, _ in gone}):
        for scan in connection.scalars(described.where(layouts.c.scan.in_(chunk))).all():
            stored = connection.scalars(select(pages.c.entry).where(pages.c.checksum == scan)).all()
            left = {Entry.model_validate_json(entry).page for entry in stored}
            own = layouts.c.scan == scan
            for page in connection.scalars(select(layouts.c.page).where(own).distinct()).all():
                if (scan, page) in gone and page not in left:
                    connection.execute(delete(layouts).where(own, layouts.c.page == page))


def files_of(connection: Connection, scans: Iterable[str]) -> set[str]:
    """Give the checksums of the files that came with these scans."""
    found = select(layouts.c.checksum)
    return {file for chunk in chunks(scans) for file in connection.scalars(found.where(layouts.c.scan.in_(chunk)))}
