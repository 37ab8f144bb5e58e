"""Renders the pages of a scanned PDF with PDFium, at the resolution of the scan."""

import io
import threading
from typing import Any, BinaryIO

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from whosehand.errors import PageFailed
from whosehand.reading import limits, tones
from whosehand.reading.codestreams import read_codestream
from whosehand.reading.decoder import Layout
from whosehand.reading.geometry import Pixels, Size, Window, halved, halvings
from whosehand.reading.pdf_masks import PdfMasks
from whosehand.reading.pdf_pages import Sheet, find_sheet

_PDFIUM = threading.RLock()  # no two threads may be inside PDFium at once, even with different documents

_REOPEN_AFTER = 16_000_000  # bytes read; PDFium keeps every image it has loaded until the document is closed
_TAIL = 65_536  # how far from its end a complete file may have its end marker
_INSET = 0.01  # pixels; PDFium rounds an image outwards, and would blur one that a rounding error made a pixel wider
_JPEG_2000_BYTES = 18  # per pixel of a colour image, while PDFium decodes it
_JPEG_2000_HEAD = 16_000_000  # bytes; room for any profile and metadata before the codestream


class _MeteredFile(io.RawIOBase):
    """The file as PDFium reads it, with a count of the bytes read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.bytes_read = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)


class PdfDecoder:
    """The `Decoder` for PDF. It renders each page, so that layers and bands are put together."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = _MeteredFile(file)
        self._document: pdfium.PdfDocument | None = None
        self._masks: PdfMasks | None = None
        self._current: tuple[int, pdfium.PdfPage, Sheet] | None = None
        # PDFium would mend a truncated file without a word, and the pages past the cut would be lost or blank.
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL))
        _, marker, rest = file.read().rpartition(b"%%EOF")
        if not marker or b" obj" in rest:
            raise ValueError("it has no end marker")
        with _PDFIUM:
            self.page_count = len(self._opened())
        limits.check_page_count(self.page_count)
        self._masks = PdfMasks(file)

    def layout(self, index: int) -> Layout:
        with _PDFIUM:
            return Layout(self._page(index)[1].size)

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        with _PDFIUM:
            page, sheet = self._page(index)
            _check_jpegs(sheet)
            pixels = _render(page, sheet, window, _affordable(sheet, window, size), colour)
            if pixels.min() == 255:
                _check_decodable(sheet)
        return tones.resized(pixels, size)

    def close(self) -> None:
        if self._masks:
            self._masks.close()
            self._masks = None
        self._close_document()

    def _close_document(self) -> None:
        with _PDFIUM:
            if self._document is not None:
                self._document.close()
            self._document = self._current = None

    def __del__(self) -> None:
        self.close()  # or the library's own finalisers would run outside the lock

    def _opened(self) -> pdfium.PdfDocument:
        if self._document is None:
            try:
                self._document = pdfium.PdfDocument(self._file)
            except pdfium.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise PageFailed("The PDF is encrypted. Send a copy that opens without a password.") from error
                raise
            self._file.bytes_read = 0
        return self._document

    def _page(self, index: int) -> tuple[pdfium.PdfPage, Sheet]:
        if self._current is None or self._current[0] != index:
            if self._current is not None:
                self._current[1].close()
                self._current = None
            if self._file.bytes_read > _REOPEN_AFTER:
                self._close_document()
            page = self._opened()[index]
            try:
                self._current = index, page, find_sheet(page, self._masks.sizes(index) if self._masks else {})
            except BaseException:
                page.close()
                raise
        return self._current[1:]


def _check_jpegs(sheet: Sheet) -> None:
    """Refuse a truncated JPEG, of which PDFium would paint what it can and report nothing."""
    for placed in sheet.images:
        if "DCTDecode" in placed.image.get_filters():
            data = bytes(placed.image.get_data(decode_simple=True))
            if data.rfind(b"\xff\xd9") <= data.rfind(b"\xff\xda"):
                raise ValueError("the image on this page breaks off")


def _check_decodable(sheet: Sheet) -> None:
    """Refuse an image that PDFium has left out as undecodable, which must not pass for a blank page."""
    for placed in sheet.images:
        if not placed.image.get_metadata().bits_per_pixel:
            raise ValueError("the image on this page cannot be decoded")


def _affordable(sheet: Sheet, window: Window, size: Size) -> Size:
    """Give `size`, or less where that would make PDFium decode too fine a level of a JPEG 2000 image."""
    wavelets = [placed for placed in sheet.images if "JPXDecode" in placed.image.get_filters()]
    times = limits.halvings_to_fit(_JPEG_2000_BYTES * sum(p.size.width * p.size.height for p in wavelets))
    if times:
        for placed in wavelets:
            head = memoryview(placed.image.get_data(decode_simple=True))[:_JPEG_2000_HEAD].tobytes()
            read_codestream(io.BytesIO(head)).check_halvings(times)
    if times <= halvings(window.size, size):
        return size
    return Size(*(max(1, side - 2) for side in halved(window.size, times)))


def _render(page: pdfium.PdfPage, sheet: Sheet, window: Window, size: Size, colour: bool) -> Pixels:
    box, full = sheet.box, sheet.size
    matrix = (
        pdfium.PdfMatrix()
        .translate(-box.left, -box.top)
        .scale(full.width / box.width, full.height / box.height)
        .translate(-window.left, -window.top)
        .scale(size.width / window.size.width, size.height / window.size.height)
    )
    left, top, right, bottom = matrix.on_rect(box.left, box.top, box.left + box.width, box.top + box.height)
    matrix = (
        matrix.translate(-left, -top)
        .scale(1 - 2 * _INSET / (right - left), 1 - 2 * _INSET / (bottom - top))
        .translate(left + _INSET, top + _INSET)
    )
    pixels = np.full((size.height, size.width, 3 if colour else 1), 255, np.uint8)
    kind = raw.FPDFBitmap_BGR if colour else raw.FPDFBitmap_Gray
    bitmap = raw.FPDFBitmap_CreateEx(*size, kind, pixels.ctypes.data, pixels.strides[0])
    try:
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix.to_raw(), raw.FS_RECTF(0, 0, *size), 0)
    finally:
        raw.FPDFBitmap_Destroy(bitmap)
    return pixels[..., ::-1] if colour else pixels[..., 0]
