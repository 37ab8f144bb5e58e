"""Turns a cut by the angle that its PAGE or ALTO file states, and follows points through the turn."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from whosehand.reading.geometry import Pixels, Size
from whosehand.reading.outlines import blank_outside

Point = tuple[float, float]


class Rotation(NamedTuple):
    """A clockwise turn of a picture of the size `before`, onto a canvas that just holds it."""

    degrees: float
    before: Size

    @property
    def after(self) -> Size:
        cos, sin = map(abs, _cos_sin(self.degrees))
        width, height = self.before
        return Size(math.ceil(width * cos + height * sin), math.ceil(width * sin + height * cos))

    def forward(self, point: Point) -> Point:
        """Give the place of a point after the turn."""
        return _turned(point, self.degrees, self.before, self.after)

    def back(self, point: Point) -> Point:
        """Give the place that a point had before the turn."""
        return _turned(point, -self.degrees, self.after, self.before)

    def apply(self, pixels: Pixels) -> Pixels:
        """Turn grey or RGB pixels. Quarter turns lose nothing, and other angles leave corners of blank paper."""
        if self.degrees % 90 == 0:
            return np.ascontiguousarray(np.rot90(pixels, -round(self.degrees / 90)))
        cos, sin = _cos_sin(self.degrees)
        x, y = self.forward((0.5, 0.5))  # OpenCV counts from the middle of the first pixel
        matrix = np.array([[cos, -sin, x - 0.5], [sin, cos, y - 0.5]])
        turned = np.asarray(
            cv2.warpAffine(pixels, matrix, self.after, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )
        blank_outside(turned, [self.forward(corner) for corner in corners(0, 0, *self.before)])
        return turned


def corners(x: float, y: float, width: float, height: float) -> list[Point]:
    """List the corners of a box, clockwise from the top left."""
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def _cos_sin(degrees: float) -> tuple[float, float]:
    return round(math.cos(math.radians(degrees)), 12), round(math.sin(math.radians(degrees)), 12)


def _turned(point: Point, degrees: float, old: Size, new: Size) -> Point:
    if not degrees:
        return point
    cos, sin = _cos_sin(degrees)
    x, y = point[0] - old.width / 2, point[1] - old.height / 2
    return x * cos - y * sin + new.width / 2, x * sin + y * cos + new.height / 2
