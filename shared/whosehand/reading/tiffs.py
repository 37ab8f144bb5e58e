"""Decodes TIFF and BigTIFF, of one page or many."""

import logging
from typing import BinaryIO

from tifffile import TiffFile

from whosehand.reading.decoder import Layout
from whosehand.reading.geometry import Orientation, Pixels, Size, Window
from whosehand.reading.tiff_frames import find_pages, frame_at
from whosehand.reading.tiff_samples import decode_frame

# tifffile logs every odd tag. Damage that matters is raised, and reaches the user as the page's reason.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


class TiffDecoder:
    """The `Decoder` for TIFF. It reads from the smallest level of a page that is large enough."""

    def __init__(self, file: BinaryIO) -> None:
        self._tiff = TiffFile(file, name="scan")
        self._pages = find_pages(self._tiff)
        self.page_count = len(self._pages)

    def layout(self, index: int) -> Layout:
        full = self._pages[index][0]
        return Layout(full.size, Orientation.from_tag(frame_at(self._tiff, full.offset).tags.valueof("Orientation")))

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        levels = self._pages[index]
        full = levels[0].size
        enough = (level for level in levels if window.rescaled(full, level.size).size.width >= size.width)
        level = min(enough, key=lambda level: level.size)
        return decode_frame(frame_at(self._tiff, level.offset), window.rescaled(full, level.size), size, colour)

    def close(self) -> None:
        self._tiff.close()
