"""Tells which pages of a job make up one document."""

from collections.abc import Sequence
from dataclasses import replace

from whosehand.catalogue.members import Member


def with_documents(asked: Sequence[Member]) -> list[Member]:
    """Make a document of each file that gives several pages which have none.

    It is called by the id that the user gave to the whole file, or else by the file's path.
    """
    files: dict[tuple[str, str | None], list[Member]] = {}
    for member in asked:
        if not member.entry.document:
            files.setdefault(_file(member), []).append(member)
    names = {
        file: pages[0].names["id"] if len({page.names["id"] for page in pages}) == 1 else file[0]
        for file, pages in files.items()
        if len({page.number for page in pages}) > 1
    }
    return [
        replace(member, entry=member.entry.model_copy(update={"document": names[_file(member)]}))
        if _file(member) in names and not member.entry.document
        else member
        for member in asked
    ]


def _file(member: Member) -> tuple[str, str | None]:
    return member.entry.source, member.entry.checksum
