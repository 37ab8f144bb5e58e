"""Tells the pages of a TIFF from its thumbnails, pyramid levels and masks."""

import operator
import struct
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from tifffile import TiffFile, TiffPage

from whosehand.reading import limits
from whosehand.reading.geometry import Size, Window, reduced_size
from whosehand.reading.tiff_samples import Frame, decode_frame, frame_size, is_plain

_SMALLEST_STEP = 1.4  # a copy is at least this many times smaller than its original
_PREVIEW = 128  # pixels; the size at which an unmarked frame is compared with its neighbour
_SAME_PICTURE = 0.8  # correlation of their detail


class Level(NamedTuple):
    """Where one frame is described in the file, and its size."""

    offset: int
    size: Size


def frame_at(tiff: TiffFile, offset: int) -> Frame:
    tiff.filehandle.seek(offset)
    return TiffPage(tiff, 0)


def find_pages(tiff: TiffFile) -> list[list[Level]]:
    """List, for each page, the full-size frame and then any smaller copies of it."""
    frames = [described for offset in _chain(tiff) for described in _family(tiff, offset)]
    marks_mean_nothing = all(reduced for _, reduced in frames)
    pages: list[list[Level]] = []
    for level, reduced in frames:
        if reduced and not marks_mean_nothing:
            # Where a file begins with a thumbnail, each belongs to the page after it, and is of no use.
            if not frames[0][1] and _could_be_copy(level.size, pages[-1][0].size):
                pages[-1].append(level)
        elif pages and _is_copy(tiff, level, pages[-1][-1]):
            pages[-1].append(level)
        elif pages and _is_copy(tiff, pages[-1][0], level):
            pages[-1] = [level]
        else:
            pages.append([level])
    return pages


def _chain(tiff: TiffFile) -> list[int]:
    """List the frames' offsets. tifffile would stop quietly at a broken link, and the later pages would be lost."""
    file, form = tiff.filehandle, tiff.tiff
    offsets: dict[int, None] = {}
    offset = tiff.pages.first.offset
    while offset and offset not in offsets:
        offsets[offset] = None
        limits.check_page_count(len(offsets))
        try:
            file.seek(offset)
            (tags,) = struct.unpack(form.tagnoformat, file.read(form.tagnosize))
            file.seek(offset + form.tagnosize + tags * form.tagsize)
            (offset,) = struct.unpack(form.offsetformat, file.read(form.offsetsize))
        except struct.error:
            raise ValueError(f"it breaks off at frame {len(offsets)}") from None
    return list(offsets)


def _family(tiff: TiffFile, offset: int) -> Iterator[tuple[Level, bool]]:
    """Yield a frame and those nested in it, but for masks, each with whether it is marked as a reduced copy."""
    parent = frame_at(tiff, offset)
    nested = (frame_at(tiff, child) for child in (parent.subifds or ())[: limits.MAX_LEVELS])
    for frame in (parent, *nested):
        if frame.is_mask:
            continue
        if _end(frame) > tiff.filehandle.size:
            raise ValueError("it ends before its pixels do")
        # A nested frame is the page only where the outer one is its thumbnail.
        yield Level(frame.offset, frame_size(frame)), frame.is_reduced or not (frame is parent or parent.is_reduced)


def _end(frame: Frame) -> int:
    if is_plain(frame):  # scanners often misstate the length of such a strip
        return frame.dataoffsets[0] + frame.nbytes
    return max(map(operator.add, frame.dataoffsets, frame.databytecounts), default=0)


def _could_be_copy(small: Size, large: Size) -> bool:
    if not 0 < small.width * _SMALLEST_STEP <= large.width:
        return False
    return abs(small.height - large.height * small.width / large.width) <= 1 + large.height / large.width


def _is_copy(tiff: TiffFile, small: Level, large: Level) -> bool:
    """Tell whether an unmarked frame repeats another. By its shape alone, it may be a page at a lower resolution."""
    if not _could_be_copy(small.size, large.size):
        return False
    size = reduced_size(small.size, min(_PREVIEW, max(small.size) // 2 + 1))
    details = []
    for level in (small, large):
        preview = decode_frame(frame_at(tiff, level.offset), Window(0, 0, *level.size), size, False).astype(np.float32)
        details.append((cv2.GaussianBlur(preview, (0, 0), 0.7) - cv2.GaussianBlur(preview, (0, 0), 2)).ravel())
    first, second = details
    # The added constant stands for noise, so that two blank pages do not pass for each other.
    return bool(first @ second > _SAME_PICTURE * (np.linalg.norm(first) * np.linalg.norm(second) + 0.01 * first.size))
