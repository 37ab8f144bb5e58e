"""Formats that Pillow decodes."""

from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from whosehand.reading.decoder import Layout
from whosehand.reading.geometry import Orientation, Pixels, Size, Window


class RasterDecoder:
    page_count = 1

    def __init__(self, format: str, file: BinaryIO) -> None:
        self._file = file

    def layout(self, index: int) -> Layout:
        image = Image.open(self._file)
        return Layout(Size(*image.size), Orientation.from_tag(Image.Image.getexif(image).get(274)))

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        image = Image.open(self._file)
        image.draft("RGB" if colour else "L", None)
        pixels = np.asarray(image.convert("RGB" if colour else "L").crop(window))
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

    def close(self) -> None:
        pass
