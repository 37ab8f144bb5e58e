"""Reads from a METS file's `structMap`s which pages there are, in what order, and which files show each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from whosehand.sources.files import split_suffix
from whosehand.sources.mets.file_section import Copy
from whosehand.sources.xml_files import Element, attribute


@dataclass(frozen=True)
class Division:
    """One page."""

    label: str
    own: list[Copy]
    inherited: list[Copy]
    """The files of what it is part of, such as a PDF of the whole volume."""


def page_divisions(mets: Element, files: Mapping[str, Copy]) -> list[Division]:
    """List the pages in the order of the map that states one, and then those that only an inventory has."""
    maps = [structure for structure in mets.iter("{*}structMap") if structure.find(".//{*}fptr") is not None]
    maps.sort(
        key=lambda structure: (
            "page" not in _types(structure),
            _lists_directories(structure),
            not _is_physical(structure),
        )
    )
    divisions = list(_divisions(maps[0], files, [])) if maps else []
    for other in maps[1:]:
        if "page" not in _types(other) and (_lists_directories(other) or _is_physical(other)):
            seen = {copy.id for division in divisions for copy in division.own + division.inherited}
            divisions += [each for each in _divisions(other, files, []) if seen.isdisjoint(c.id for c in each.own)]
    return list(_joined_by_group(divisions, files.values()))


def _types(structure: Element) -> set[str]:
    return {attribute(division, "TYPE").casefold() for division in structure.iter("{*}div")}


def _lists_directories(structure: Element) -> bool:
    return not _types(structure).isdisjoint({"directory", "folder"})


def _is_physical(structure: Element) -> bool:
    return attribute(structure, "TYPE").casefold() == "physical"


def _divisions(parent: Element, files: Mapping[str, Copy], inherited: list[Copy]) -> Iterator[Division]:
    for division in sorted(parent.iterfind("{*}div"), key=_order):
        own = []
        for pointer in (inner for fptr in division.iterfind("{*}fptr") for inner in fptr.iter("{*}fptr", "{*}area")):
            if copy := files.get(attribute(pointer, "FILEID")):
                is_box = attribute(pointer, "SHAPE").upper() in ("RECT", "POLY")
                own.append(replace(copy, area=attribute(pointer, "COORDS")) if is_box else copy)
        label = attribute(division, "ORDERLABEL") or attribute(division, "LABEL")
        is_page = attribute(division, "TYPE").casefold() == "page"
        has_image = any(copy.is_image for copy in own)
        below = [] if is_page and has_image else list(_divisions(division, files, inherited + own))
        if below:
            yield from below
        elif is_page or (has_image and _may_be_one_page(own)):
            yield Division(label, own, inherited)
        elif has_image:
            yield from (Division("", copies, inherited) for copies in _by_stem(own))


def _order(division: Element) -> float:
    order = attribute(division, "ORDER")
    return float(order) if re.fullmatch(r"[+-]?\d+(\.\d*)?", order) else math.inf


def _may_be_one_page(copies: list[Copy]) -> bool:
    """Tell whether files may show one page. Two images of the same use and format are two pages."""
    kinds = {copy.id: (copy.use, split_suffix(copy.name)[1]) for copy in copies if copy.is_image}
    return len(set(kinds.values())) == len(kinds)


def _by_stem(copies: list[Copy]) -> Iterator[list[Copy]]:
    """Sort the files of a letter or a folder into pages, by their names."""
    named = defaultdict(list)
    for copy in copies:
        named[split_suffix(copy.name)[0]].append(copy)
    for alike in named.values():
        if not _may_be_one_page(alike):
            yield from ([copy] for copy in alike if copy.is_image)
        elif any(copy.is_image for copy in alike):
            yield alike


def _joined_by_group(divisions: list[Division], files: Iterable[Copy]) -> Iterator[Division]:
    """Make one page of the files that share a `GROUPID`, wherever the map has put them."""
    groups = defaultdict(list)
    for copy in files:
        groups[copy.group].append(copy)
    pages = {group: copies for group, copies in groups.items() if group and _may_be_one_page(copies)}
    first: dict[str, set[str]] = {}
    for division in divisions:
        images = {copy.id for copy in division.own if copy.is_image}
        joined = list(dict.fromkeys(copy.group for copy in division.own if copy.is_image and copy.group in pages))
        # Divisions that point to the very same image are halves of a spread, or pages of one file.
        if joined and all(first.setdefault(group, images).isdisjoint(images) for group in joined):
            continue
        named = {copy.id for copy in division.own}
        others = [] if any(copy.area for copy in division.own) else [c for group in joined for c in pages[group]]
        yield replace(division, own=division.own + [copy for copy in others if copy.id not in named])
