"""A list that was dropped with its scans: where its paths start, and which files it does not account for."""

from collections.abc import Mapping, Sequence

from whosehand.errors import UnusableInput
from whosehand.records.entries import LeftOut
from whosehand.sources.connections import Connections
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder, Tree
from whosehand.sources.lists.scan_list import ScanList
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.xml_files import XML_SUFFIXES

_PATHS_TRIED = 100


def read_list(files: Mapping[str, File], list_path: str, connections: Connections) -> list[ScanSource | LeftOut]:
    """Read the list's rows, and leave out every file that has none."""
    root = Tree("", files)
    if not (located := root.locate(list_path)):
        raise UnusableInput(f"The list {list_path} is not among the files. Choose it again.")
    home, listed = located
    try:
        outcomes = list(ScanList(listed, home, connections))
        if not _used(root, outcomes):
            outcomes = list(ScanList(listed, _other_start(home, outcomes), connections))
    except UnusableInput as error:
        advice = "To do without it, choose “No list”."
        raise UnusableInput(f"The list {list_path} cannot be used. {error} {advice}") from error
    told = {listed.source, *_used(root, outcomes), *(each.source for each in outcomes if isinstance(each, LeftOut))}
    # A row may name a PAGE or ALTO file, and then has the source of its image.
    others = (file for file in files.values() if file.source not in told and file.suffix not in XML_SUFFIXES)
    return [*outcomes, *(LeftOut(source=file.source, reason="It has no row in the list.") for file in others)]


def _sources(outcomes: Sequence[ScanSource | LeftOut]) -> list[str]:
    return [each.entry.source for each in outcomes if isinstance(each, ScanSource)]


def _used(root: Folder, outcomes: Sequence[ScanSource | LeftOut]) -> set[str]:
    """Find the files that rows name, however the rows spell them."""
    return {located[1].source for located in map(root.locate, _sources(outcomes)) if located}


def _other_start(home: Folder, outcomes: Sequence[ScanSource | LeftOut]) -> Folder:
    """Find the one folder, beside the list or above it, from which its paths lead to files."""
    paths = [source.removeprefix(f"{home.source}/") for source in _sources(outcomes)[:_PATHS_TRIED]]
    near = [*home.listing.folders.exact.values(), *filter(None, [home.above()])]
    starts = [folder for folder in near if any(map(folder.locate, paths))]
    if not starts:
        raise UnusableInput("None of its rows names a file that came with it. Add its scans.")
    if len(starts) > 1:
        first, second = (folder.source or "the top folder" for folder in starts[:2])
        raise UnusableInput(f"Its rows fit files in both {first} and {second}. Give the folder in each row.")
    return starts[0]
