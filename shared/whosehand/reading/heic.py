"""Decodes HEIC, in which phones save their photographs."""

from typing import BinaryIO

import numpy as np
from pillow_heif import HeifImage, open_heif

from whosehand.reading import limits, tones
from whosehand.reading.decoder import Layout
from whosehand.reading.geometry import Pixels, Size, Window

_BYTES = 8  # per pixel: the decoder's planes, and the RGB that is made of them


class HeicDecoder:
    """Each full image of the file is a page. libheif turns it upright, so its EXIF orientation must not be applied."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._sizes = [Size(*image.size) for image in self._images()]
        self.page_count = len(self._sizes)

    def layout(self, index: int) -> Layout:
        return Layout(self._sizes[index])

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        limits.check_decoded(_BYTES * self._sizes[index].width * self._sizes[index].height)
        image = self._images()[index]  # opened anew, since an image keeps its pixels once it is decoded
        samples = np.asarray(image)[window.top : window.bottom, window.left : window.right]
        return tones.resized(tones.flattened(samples, colour, premultiplied=image.premultiplied_alpha), size).copy()

    def close(self) -> None:
        """Do nothing, since nothing is held between reads."""

    def _images(self) -> list[HeifImage]:
        self._file.seek(0)
        return list(open_heif(self._file.read()))
