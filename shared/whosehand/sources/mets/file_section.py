"""Reads the files that a METS file lists, and finds those that are at hand."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from whosehand.sources.files import File, has_image_suffix
from whosehand.sources.folders.folder import Folder, Located
from whosehand.sources.web.downloads import is_web_address
from whosehand.sources.xml_files import Element, attribute

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


@dataclass(frozen=True)
class Copy:
    """One file of a page: an image of it in some size, or its transcription."""

    id: str
    address: str
    file: File | None
    folder: Folder
    is_image: bool
    use: str
    group: str
    """Its `GROUPID`."""
    area: str = ""
    """The corners of the part of the image that shows the page."""

    @property
    def name(self) -> str:
        """The last part of its address."""
        return unquote(re.split(r"[/\\]", self.address.partition("?")[0])[-1])

    @property
    def is_missing(self) -> bool:
        return self.file is None and not is_web_address(self.address)


def listed_files(mets: Element, folder: Folder) -> dict[str, Copy]:
    """Map each file's `ID` to its description. Paths are followed from `folder`."""
    elements = {attribute(element, "ID"): element for element in mets.iterfind("{*}fileSec//{*}file")}
    copies = {name: _copy(element, folder) for name, element in elements.items()}
    taken = {copy.file for copy in copies.values()}
    claims: dict[File, list[tuple[int, Copy]]] = defaultdict(list)
    for name, copy in copies.items():
        moved = (_moved(path, folder) for path in _paths(elements[name])) if copy.file is None else ()
        if (found := next(filter(None, moved), None)) and found[1][1] not in taken:
            steps, (home, file) = found
            claims[file].append((steps, replace(copy, file=file, folder=home)))
    for rivals in claims.values():  # a file that several paths end in belongs to the one that it fits furthest
        most = max(steps for steps, _ in rivals)
        best = [copy for steps, copy in rivals if steps == most]
        if len({copy.address for copy in best}) == 1:
            copies |= {copy.id: copy for copy in best}
    return copies


def _addresses(element: Element) -> list[str]:
    return [
        str(value).strip()
        for location in element.iterfind("{*}FLocat")
        for name, value in location.items()
        if str(name).endswith(("href", "LOCREF"))
    ]


def _paths(element: Element) -> Iterator[str]:
    for address in _addresses(element):
        if not is_web_address(address):
            path = re.sub("^file:(//)?(/(?=[A-Za-z]:))?", "", address)
            yield from dict.fromkeys((path, unquote(path)))


def _copy(element: Element, folder: Folder) -> Copy:
    name, addresses = attribute(element, "ID"), _addresses(element)
    home, file = next(filter(None, map(folder.locate, _paths(element))), (folder, None))
    address = next(filter(is_web_address, addresses), addresses[0] if addresses else name)
    is_image = attribute(element, "MIMETYPE").casefold().startswith("image/") or has_image_suffix(address)
    uses = (attribute(holder, "USE") or attribute(holder, "ID") for holder in element.iterancestors("{*}fileGrp"))
    use = attribute(element, "USE") or next(filter(None, uses), "")
    return Copy(name, address, file, home, is_image, use, attribute(element, "GROUPID"))


def _moved(path: str, folder: Folder) -> tuple[int, Located] | None:
    """Find the longest end of another machine's path that exists below `folder`, and count its steps."""
    path = path.replace("\\", "/")
    steps = [step for step in path.split("/") if step not in ("", ".", "..")]
    images = folder.enter("images")
    for count in range(len(steps), 0 if _ABSOLUTE.match(path) else 1, -1):
        end = "/".join(steps[-count:])
        if located := folder.locate(end) or (images.locate(end) if images and count > 1 else None):
            return count, located
    return None
