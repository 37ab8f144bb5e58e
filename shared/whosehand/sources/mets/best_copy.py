"""Chooses which of a page's images is read, and tells when it only stands in for a better one."""

import re
from collections import Counter
from typing import NamedTuple

from whosehand.sources.files import split_suffix
from whosehand.sources.mets.file_section import Copy

_THUMBNAIL = re.compile(r"thumb|preview|teaser|^min$", re.IGNORECASE)
_MASTER = re.compile(r"master|origin|archiv|preserv|source|^local$|^ocr-d-img$", re.IGNORECASE)
_LARGE = re.compile(r"max|high", re.IGNORECASE)
_PROCESSED = re.compile(r"^ocr-d-(?!img$)|binari[sz]|deskew|dewarp", re.IGNORECASE)
_PART = re.compile(r"(?<![a-z])(text)?(line|region|block|word|glyph|snippet|detail|crop)s?(?![a-z])", re.IGNORECASE)
_LINE_SHAPE = 4  # times as long as it is tall


class Choice(NamedTuple):
    """The copy of a page that is read."""

    copy: Copy
    stands_in_for: Copy | None = None
    """A better copy that is missing or cannot be read."""


def best_copy(copies: list[Copy]) -> Choice | None:
    """Choose among a page's files: of the whole images at hand the one with most pixels, else one on the web.

    A thumbnail, or a cut from the page, is chosen only if the METS file lists nothing else. So where all that is left
    of a page is one of those, the choice is the missing image, and the page fails by name.
    """
    images = [copy for copy in copies if copy.is_image]
    per_use = Counter(copy.use for copy in images)
    whole = [copy for copy in images if not _is_part(copy, per_use[copy.use] > 1)] or images
    whole = sorted([copy for copy in whole if not _THUMBNAIL.search(copy.use)] or whole, key=_rank)
    if not whole:
        return None
    at_hand = [copy for copy in whole if copy.file]
    sizes = _sizes([copy for copy in at_hand if _rank(copy)[:2] == _rank(at_hand[0])[:2]])
    pixels = {copy: size[0] * size[1] for copy, size in sizes.items() if size}
    chosen = max(pixels, key=pixels.__getitem__) if pixels else min(whole, key=lambda c: (not c.file, c.is_missing))
    lost = [copy for copy in whole if copy.is_missing or (pixels and copy in sizes and copy not in pixels)]
    if not lost or chosen.is_missing or _rank(lost[0])[:4] >= _rank(chosen)[:4]:
        return Choice(chosen)
    size = chosen.file and chosen.file.pixel_size()
    return Choice(lost[0]) if size and max(size) > _LINE_SHAPE * min(size) else Choice(chosen, lost[0])


def _is_part(copy: Copy, is_one_of_several: bool) -> bool:
    if _MASTER.search(copy.use):
        return False
    return is_one_of_several or bool(_PART.search(f"{copy.use} {copy.id} {copy.name}"))


def _rank(copy: Copy) -> tuple[int, ...]:
    """Order copies, best first, by what the METS file says of them."""
    suffix = split_suffix(copy.name)[1]
    return (
        suffix == ".pdf",
        bool(_PROCESSED.search(copy.use)),  # its coordinates are no longer those of the page's transcription
        0 if _MASTER.search(copy.use) else 1 if _LARGE.search(copy.use) else 2,
        not _MASTER.search(copy.use) and suffix not in (".tif", ".tiff", ".jp2"),
        not copy.area,
        "origin" not in copy.use.casefold(),
    )


def _sizes(rivals: list[Copy]) -> dict[Copy, tuple[int, int] | None]:
    """Measure copies that are at hand, unless the first is plainly the best and would have to be fetched for it."""
    files = {copy: copy.file for copy in rivals if copy.file}
    if len(files) < 2:
        return {}
    first, *others = files.values()
    if first.path is None and _MASTER.search(rivals[0].use) and all(first.size > 4 * other.size for other in others):
        return {}
    return {copy: file.pixel_size() for copy, file in files.items()}
