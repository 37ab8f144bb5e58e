"""Decodes JPEG 2000 at the coarsest level that gives the size asked for."""

import io
import shutil
import tempfile
from contextlib import closing
from typing import BinaryIO

import numpy as np
from PIL import Image, Jpeg2KImagePlugin

from whosehand.reading import limits, tones
from whosehand.reading.codestreams import read_codestream
from whosehand.reading.geometry import Pixels, Size, Window, halved

_BYTES = 7  # per sample: OpenJPEG's 32-bit integer, and the copies that are made of it
_DARK = 25  # 12 bits stored in 16 stay below this when cut to 8, and are given their depth back to be stretched


class _Jpeg2000(Jpeg2KImagePlugin.Jpeg2KImageFile):
    """Pillow's plugin, extended as its guide to plugins describes: a subclass states its size in `_size`."""

    def load_halved(self, times: int) -> None:
        self.reduce = times
        # Pillow rounds the reduced size to the nearest pixel but OpenJPEG rounds up, and they fail if they differ.
        reduced = halved(Size(*self.size), times)
        self._size = (reduced.width << times, reduced.height << times)
        self.load()


def load_jpeg_2000(file: BinaryIO, wanted: int) -> Image.Image | tones.Samples:
    """Decode the whole page, halved `wanted` times if it has that level, and more often if memory demands it."""
    stream = read_codestream(file)
    file.seek(0)
    image = _Jpeg2000(file)
    full, channels = Size(*image.size), len(image.getbands())
    fewest = limits.halvings_to_fit(_BYTES * channels * full.width * full.height)
    stream.check_halvings(fewest)
    times = max(min(wanted, stream.levels), fewest)
    if channels > 1 and stream.depth > 8:  # Pillow would turn white into black: its rounding to 8 bits overflows
        return _deep_colour(file, full, times)
    image.load_halved(times)
    return image


def _deep_colour(file: BinaryIO, full: Size, times: int) -> tones.Samples:
    if times == 0:
        import imagecodecs

        file.seek(0)
        return imagecodecs.jpeg2k_decode(file.read())
    pixels = _through_pdfium(file, full, Size(max(1, full.width >> times), max(1, full.height >> times)))
    return pixels.astype(np.uint16) << 8 if pixels.max() < _DARK else pixels


def _through_pdfium(file: BinaryIO, full: Size, size: Size) -> Pixels:
    """Decode as a one-page PDF, since PDFium can skip levels and imagecodecs cannot."""
    from whosehand.reading.pdfs import PdfDecoder

    with tempfile.TemporaryFile() as pdf:
        _wrap(file, full, pdf)
        with closing(PdfDecoder(pdf)) as decoder:
            return decoder.decode(0, Window(0, 0, *full), size, colour=True)


def _wrap(file: BinaryIO, full: Size, pdf: BinaryIO) -> None:
    length = file.seek(0, io.SEEK_END)
    paint = b"%d 0 0 %d 0 0 cm /Scan Do" % full
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>\nendobj",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents 4 0 R/Resources<</XObject<</Scan 5 0 R>>>>>>\nendobj"
        % full,
        b"<</Length %d>>stream\n%s\nendstream\nendobj" % (len(paint), paint),
        b"<</Subtype/Image/Width %d/Height %d/Filter/JPXDecode/Length %d>>stream" % (*full, length),
    )
    pdf.write(b"%PDF-1.5\n")
    index = b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % pdf.tell()
        pdf.write(b"%d 0 obj\n%s\n" % (number, body))
    file.seek(0)
    shutil.copyfileobj(file, pdf)
    pdf.write(b"\nendstream\nendobj\n")
    pdf.write(index + b"trailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % pdf.tell())
