"""Decodes the formats that hold one page: JPEG, PNG, JPEG 2000, WebP, BMP, GIF and AVIF."""

import io
import math
import struct
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from whosehand.reading import limits, tones
from whosehand.reading.decoder import Layout
from whosehand.reading.geometry import Orientation, Pixels, Size, Window, halvings
from whosehand.reading.sniff import Format

# Pillow warns of odd metadata on stderr. It does not bear on the pixels, and damage that does raises.
warnings.filterwarnings("ignore", module=r"PIL\.")

# Naming the plugin loads no other, and leaves the limit on pixels to us instead of to Pillow's global setting.
_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "JPEG 2000": "Jpeg2K",
    "WebP": "WebP",
    "BMP": "Bmp",
    "GIF": "Gif",
    "AVIF": "Avif",
}
_PLAIN_MODES = {"L", "LA", "RGB", "RGBA", "I;16"}
_END_MARKERS = {"JPEG": b"\xff\xd9", "PNG": b"IEND"}
_JPEG_HALVINGS = 3
_WEBP_BYTES = 8  # per pixel, for lossless files
_AVIF_BYTES = 12  # per pixel: the decoder's planes, and two copies as RGB


class RasterDecoder:
    """The `Decoder` for the formats that Pillow reads."""

    page_count = 1

    def __init__(self, format: Format, file: BinaryIO) -> None:
        self._format, self._file = format, file
        name = _PLUGINS[format]
        self._plugin: Callable[[BinaryIO], Any] = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
        image = self._headers()
        self._layout = Layout(Size(*image.size), _orientation(image))
        if format in _END_MARKERS:
            _check_ending(file, image.tile[0].offset or file.tell(), _END_MARKERS[format])

    def layout(self, index: int) -> Layout:
        return self._layout

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        page = self._load(halvings(window.size, size), colour)
        window = window.rescaled(self._layout.size, _extent(page, self._layout.size))
        bands = (tones.flattened(band, colour) for band in _bands(page, window, colour))
        return tones.eight_bit(tones.assembled(bands, window.size.height, size))

    def close(self) -> None:
        """Do nothing, since nothing is held between reads."""

    def _headers(self) -> Any:
        self._file.seek(0)
        return self._plugin(self._file)

    def _load(self, wanted: int, colour: bool) -> Image.Image | tones.Samples:
        """Decode the whole page, halved `wanted` times if the format can do that while it decodes."""
        image = self._headers()
        pixels = image.width * image.height
        if self._format == "JPEG":
            return _jpeg(image, wanted, colour)
        if self._format == "JPEG 2000":
            from whosehand.reading.jpeg_2000 import load_jpeg_2000

            return load_jpeg_2000(self._file, wanted)
        if self._format == "WebP":  # Pillow would hold four copies of it
            return self._whole("webp", _WEBP_BYTES * pixels, index=0)
        if self._format == "PNG" and image.tile[0].args == "RGB;16B":  # Pillow would drop the low bytes
            return self._whole("png", 6 * pixels)
        limits.check_decoded(pixels * (_AVIF_BYTES if self._format == "AVIF" else _bytes_per_pixel(image.mode)))
        image.load()
        return image

    def _whole(self, codec: str, cost: int, **options: int) -> tones.Samples:
        import imagecodecs

        limits.check_decoded(cost)
        self._file.seek(0)
        return getattr(imagecodecs, f"{codec}_decode")(self._file.read(), **options)


def _check_ending(file: BinaryIO, start: int, marker: bytes) -> None:
    """Refuse a file that an interrupted copy left ending in zeros, which would decode without complaint."""
    file.seek(-8, io.SEEK_END)
    if any(file.read()):
        return
    file.seek(start)
    seen = b""
    while marker not in seen:
        if not (block := file.read(2**20)):
            raise ValueError("it ends in zeros")
        seen = seen[-len(marker) :] + block


def _extent(page: Image.Image | tones.Samples, full: Size) -> Size:
    """Give the size of a decoded page, less a last row or column that is mostly the padding of a reduced decode."""
    width, height = page.size if isinstance(page, Image.Image) else page.shape[1::-1]
    factor = 2 ** round(math.log2(max(full) / max(width, height)))
    return Size(min(width, max(1, round(full.width / factor))), min(height, max(1, round(full.height / factor))))


def _orientation(image: ImageFile.ImageFile) -> Orientation:
    try:
        exif = Image.Image.getexif(image)  # the PNG plugin's own method would decode the whole image first
        return Orientation.from_tag(exif.get(ExifTags.Base.Orientation))
    except (SyntaxError, ValueError, struct.error):  # broken metadata does not spoil the page
        return Orientation()


def _bytes_per_pixel(mode: str) -> int:
    return {"1": 1, "L": 1, "P": 1, "I;16": 2}.get(mode, 4)


def _jpeg(image: Any, wanted: int, colour: bool) -> Image.Image:
    """Decode straight to grey, and to a half, a quarter or an eighth, which is far cheaper than converting after."""
    full = Size(*image.size)
    if image.info.get("progressive"):  # all its coefficients are held at once, whatever size is asked for
        blocks = [across * down for _, across, down, _ in image.layer]
        limits.check_decoded(2 * full.width * full.height * sum(blocks) // max(blocks))
    mode = "L" if image.mode == "RGB" and not colour else image.mode
    times = max(wanted, limits.halvings_to_fit(full.width * full.height * _bytes_per_pixel(mode)))
    image.draft(mode, tuple(max(1, side >> min(times, _JPEG_HALVINGS)) for side in full))
    image.load()
    return image


def _bands(page: Image.Image | tones.Samples, window: Window, colour: bool) -> Iterator[tones.Samples]:
    for top, bottom in tones.band_rows(window.top, window.bottom, window.size.width):
        if not isinstance(page, Image.Image):
            yield page[top:bottom, window.left : window.right]
            continue
        box = (window.left, top, window.right, bottom)
        band = page if box == (0, 0, *page.size) else page.crop(box)
        if band.mode not in _PLAIN_MODES or ("transparency" in band.info and band.mode != "I;16"):
            band = band.convert("RGBA" if band.has_transparency_data else "RGB" if colour else "L")
        yield np.asarray(band)
