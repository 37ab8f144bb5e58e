"""Turns the bytes of a scan into upright pictures of its pages. Every format comes in through `open_scan`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Self

import numpy as np

from whosehand.errors import PageFailed, WhosehandError
from whosehand.faults import fault_message, is_our_fault
from whosehand.reading import limits
from whosehand.reading.decoder import Decoder
from whosehand.reading.geometry import Size, reduced_size, window_of
from whosehand.reading.outlines import blank_outside
from whosehand.reading.picture import Picture
from whosehand.reading.rotation import Rotation
from whosehand.reading.sniff import FORMATS, HEAD_BYTES, Format, format_of
from whosehand.records.entries import Region

__all__ = ["WORKING_SIZE", "Picture", "Scan", "open_scan"]

WORKING_SIZE = 3600
"""The longest side, in pixels, at which a page is studied: A4 at 300 dpi fits."""


class Scan:
    """An open scan. Keep it open to read successive pages, from one thread at a time."""

    def __init__(self, format: Format, decoder: Decoder) -> None:
        self.format = format
        self.page_count = decoder.page_count
        self._decoder = decoder

    def size(self, page: int) -> Size:
        """Tell the upright size in pixels of a page, counted from 1, without decoding it."""
        with _failing_by_name(self.format):
            stored, orientation = self._decoder.layout(page - 1)
        return orientation.turned(stored)

    def read(
        self, page: int, region: Region | None = None, *, colour: bool = False, longest: int = WORKING_SIZE
    ) -> Picture:
        """Decode one page, or a region of it, as an upright picture.

        Args:
            page: The page's number, counted from 1.
            region: The part to cut out, at full size, before anything is reduced.
            colour: Whether to give RGB instead of grey.
            longest: The most pixels a side. Nothing is enlarged, and what is more than twice as long as it is wide is
                reduced to `longest ** 2 / 2` pixels in all instead.

        Raises:
            PageFailed: The page is missing, damaged or too large, or the region cannot be placed on it.
        """
        if not 1 <= page <= self.page_count:
            raise PageFailed(f"There is no page {page}: the file ends at page {self.page_count}. Check the number.")
        with _failing_by_name(self.format):
            stored, orientation = self._decoder.layout(page - 1)
            limits.check_size(*stored)
            upright = orientation.turned(stored)
            window = window_of(region, upright, orientation)
            size = orientation.turned(reduced_size(window.size, longest))
            pixels = self._decoder.decode(page - 1, orientation.stored(window, upright), size, colour)
        if colour and pixels.ndim == 2:
            pixels = np.dstack([pixels] * 3)
        rotation = Rotation(region.rotation if region else 0, orientation.turned(size))
        picture = Picture(rotation.apply(orientation.upright(pixels)), *upright, window, orientation, rotation)
        if region and region.outline:
            blank_outside(picture.pixels, [picture.point(x, y, region) for x, y in region.outline])
        return picture

    def close(self) -> None:
        """Free the decoder. The file stays open."""
        self._decoder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_scan(file: BinaryIO) -> Scan:
    """Open a scan in any known format, which is told from its content.

    Args:
        file: A seekable binary file. It must stay open for as long as the scan is read.

    Raises:
        PageFailed: The file is empty, damaged or no image. Damage to one page is raised later, by `Scan.read`.

    Example:
        with open("volume.pdf", "rb") as file, open_scan(file) as scan:
            grey = scan.read(1).pixels
    """
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not head:
        raise PageFailed("The file is empty. Send a good copy of it.")
    format = format_of(head)
    if format is None:
        raise PageFailed(f"The file is not an image in a known format. Send one of: {', '.join(FORMATS)}.")
    file.seek(0)
    with _failing_by_name(format):
        decoder = _decoder(format, file)
    limits.check_page_count(decoder.page_count)
    return Scan(format, decoder)


def _decoder(format: Format, file: BinaryIO) -> Decoder:
    # Imported on demand, so that a worker pays only for the libraries that its scans need.
    if format == "TIFF":
        from whosehand.reading.tiffs import TiffDecoder

        return TiffDecoder(file)
    if format == "PDF":
        from whosehand.reading.pdfs import PdfDecoder

        return PdfDecoder(file)
    if format == "HEIC":
        from whosehand.reading.heic import HeicDecoder

        return HeicDecoder(file)
    from whosehand.reading.rasters import RasterDecoder

    return RasterDecoder(format, file)


@contextmanager
def _failing_by_name(format: Format) -> Iterator[None]:
    """Turn the many kinds of exception by which decoders report damage into a reason for the page's row."""
    try:
        yield
    except WhosehandError:
        raise
    except MemoryError as error:
        raise PageFailed("There is not enough memory to decode the page. Send a smaller copy.") from error
    except NotImplementedError as error:
        raise PageFailed(f"This kind of {format} cannot be read ({error}). Send a copy in another form.") from error
    except Exception as error:
        if is_our_fault(error):
            raise PageFailed(fault_message(error)) from error
        detail = (str(error) or type(error).__name__)[:120]
        raise PageFailed(f"The {format} file is damaged or truncated ({detail}). Send a good copy of it.") from error
