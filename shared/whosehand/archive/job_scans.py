"""Finds the scans of one job, questioned and known."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from whosehand.errors import TooLarge
from whosehand.questions import question_for
from whosehand.records.entries import LeftOut
from whosehand.records.rows import Kind
from whosehand.settings import MAX_JOB_ENTRIES
from whosehand.sources.files import split_suffix
from whosehand.sources.folders.disk import printable
from whosehand.sources.gather import gather
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.xml_files import XML_SUFFIXES

Source = str | os.PathLike[str]
Sources = Source | Iterable[Source] | None
"""Files, folders, lists, ZIP files, manifests or addresses. None stands for the pages that the archive holds."""


def split_off_stored(kind: Kind, scans: Sources) -> tuple[Sources, list[str]]:
    """Divide a pair or a sample into sources, and names that are no file or address and so stand for stored pages."""
    question = question_for(kind)
    if not (question.pair or question.searches) or scans is None:
        return scans, []
    listed = [scans] if isinstance(scans, str | os.PathLike) else list(scans)
    stored = [name for name in listed if isinstance(name, str) and not _is_source(name)]
    return [source for source in listed if source not in stored] or None, list(map(printable, stored))


def _is_source(name: str) -> bool:
    layout = name.rpartition("#")[0]  # as in `layout.xml#r1`
    names_region = split_suffix(layout)[1] in XML_SUFFIXES and os.path.lexists(layout)
    return not name or "://" in name or os.path.lexists(name) or names_region


@contextmanager
def find_job_scans(
    kind: Kind, scans: Sources, known: Sources, stored: int = 0
) -> Iterator[tuple[list[ScanSource], list[ScanSource], list[LeftOut]]]:
    """Find the scans asked about, the known ones and the files left out.

    The scans can be fetched until the block ends. `stored` counts the stored pages that the job takes beside them.
    """
    question = question_for(kind)
    with ExitStack() as open_sources:
        left_out: dict[LeftOut, None] = {}

        def find(sources: Sources, labelled: bool) -> list[ScanSource]:
            if sources is None:
                return []
            listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
            groups = [[source] for source in listed] if question.pair else [listed]  # the two may be the same
            gathered = [open_sources.enter_context(gather(group, known=labelled)) for group in groups]
            left_out.update(dict.fromkeys(file for each in gathered for file in each.left_out))
            found = [item for each in gathered for item in each.found]
            if len(found) > MAX_JOB_ENTRIES:
                raise TooLarge(
                    f"{len(found):,} scans are past the limit of {MAX_JOB_ENTRIES:,} a job. Send them in parts."
                )
            if question.pair:
                question.check_pair(len(found) + stored)
            return found

        asked, given = find(scans, question.labelled), find(known, not question.searches)
        # A list takes the other side's scans for files without a row.
        used = {item.entry.source for item in (*asked, *given)} if given else set()
        yield asked, given, [file for file in left_out if file.source not in used]
