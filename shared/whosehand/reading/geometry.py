"""Works out sizes, windows and orientations of pages."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed
from whosehand.records.entries import Region

Pixels = NDArray[np.uint8]

_SHAPE_TOLERANCE = 0.02  # how far the scales across and down may differ, beyond the rounding of a declared size
_LONGEST_ASPECT = 2  # a longer window keeps as many pixels as one of this shape

# For each EXIF orientation, the steps from stored to upright: transpose, then mirror across, then mirror down.
_STEPS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class Size(NamedTuple):
    width: int
    height: int


class Window(NamedTuple):
    """A box of whole pixels; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return Size(self.right - self.left, self.bottom - self.top)

    def rescaled(self, old: Size, new: Size) -> "Window":
        """Find the same part of a page of size `old`, on a copy of size `new`. Never empty."""
        across, down = new.width / old.width, new.height / old.height
        left, top = min(round(self.left * across), new.width - 1), min(round(self.top * down), new.height - 1)
        return Window(left, top, max(round(self.right * across), left + 1), max(round(self.bottom * down), top + 1))


class Orientation(NamedTuple):
    """How the stored pixels must be turned for the page to stand upright."""

    transpose: bool = False
    mirror_across: bool = False
    mirror_down: bool = False

    @classmethod
    def from_tag(cls, value: object) -> "Orientation":
        """Read an EXIF or TIFF orientation tag. One that is missing or invalid means upright."""
        return cls(*_STEPS.get(value, ())) if isinstance(value, int) else cls()

    def turned(self, size: Size) -> Size:
        """Convert a stored size to an upright one, or the other way round."""
        return Size(size.height, size.width) if self.transpose else size

    def stored(self, window: Window, page: Size) -> Window:
        """Find where a window of the upright `page` lies among the stored pixels."""
        left, top, right, bottom = window
        if self.mirror_across:
            left, right = page.width - right, page.width - left
        if self.mirror_down:
            top, bottom = page.height - bottom, page.height - top
        return Window(top, left, bottom, right) if self.transpose else Window(left, top, right, bottom)

    def upright(self, pixels: Pixels) -> Pixels:
        """Turn stored pixels upright, in an array that is contiguous and writable."""
        if self.transpose:
            pixels = pixels.swapaxes(0, 1)
        pixels = pixels[:: -1 if self.mirror_down else 1, :: -1 if self.mirror_across else 1]
        return np.require(pixels, requirements=("C", "W"))


def reduced_size(size: Size, longest: int) -> Size:
    """Bring `size` down to `longest` pixels a side; a roll or strip, to as many pixels as a tall page keeps."""
    scale = min(1.0, longest / min(max(size), math.sqrt(_LONGEST_ASPECT * size.width * size.height)))
    return Size(max(1, round(size.width * scale)), max(1, round(size.height * scale)))


def halvings(size: Size, wanted: Size) -> int:
    """Count how many times `size` can be halved and still be as large as `wanted`."""
    return min(size.width // wanted.width, size.height // wanted.height).bit_length() - 1


def halved(size: Size, times: int) -> Size:
    return Size(math.ceil(size.width / 2**times), math.ceil(size.height / 2**times))


def scales(region: Region, page: Size, orientation: Orientation) -> tuple[float, float]:
    """Give the factors, across and down, from the numbers of `region` to pixels of the upright, full-size page.

    Raises `PageFailed` if the region was measured on a page of another shape.
    """
    across = page.width / region.page_width if region.page_width else None
    down = page.height / region.page_height if region.page_height else None
    if across and down and not math.isclose(across, down, rel_tol=_SHAPE_TOLERANCE):
        measured = f"The region was measured on a page of {region.page_width:g} x {region.page_height:g}"
        # Swapping width and height would hide the fault and cut the wrong place: the page may have turned either way.
        is_sideways = math.isclose(across / down, (page.width / page.height) ** 2, rel_tol=_SHAPE_TOLERANCE)
        if is_sideways and orientation.transpose:
            raise PageFailed(
                f"{measured}, but the scan's EXIF orientation turns it to {page.width} x {page.height} pixels. The "
                "tool that drew it may have ignored that tag. Draw it on the upright scan, or remove the tag."
            )
        raise PageFailed(
            f"{measured}, which is not the shape of this one ({page.width} x {page.height} pixels). "
            + ("It may have been drawn on a copy that an EXIF orientation or an editor turned. " if is_sideways else "")
            + "Use the scan that it was drawn on."
        )
    return across or down or 1.0, down or across or 1.0


def window_of(region: Region | None, page: Size, orientation: Orientation) -> Window:
    """Find the pixels of the page that `region` covers. It may hang over the edge, but by less than half."""
    if region is None:
        return Window(0, 0, *page)
    across, down = scales(region, page, orientation)
    left, top, width, height = region.x * across, region.y * down, region.width * across, region.height * down
    right, bottom = min(left + width, page.width), min(top + height, page.height)
    if not (left < right and top < bottom and (right - left) * (bottom - top) >= width * height / 2):
        raise PageFailed(
            f"The region {region.x:g},{region.y:g},{region.width:g},{region.height:g} lies mostly or wholly off the "
            f"page, which is {page.width} x {page.height} pixels. Correct it, or state the size it was measured on."
        )
    x, y = min(round(left), page.width - 1), min(round(top), page.height - 1)
    return Window(x, y, max(round(right), x + 1), max(round(bottom), y + 1))
