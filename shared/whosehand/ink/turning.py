"""Quarter turns between a page as it was scanned and the same page upright."""

from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

_Image = TypeVar("_Image", bound=NDArray[Any])
_CLOCKWISE = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class Turn:
    """A scan of `shape` (height, width) that must be given so many `quarters` clockwise to stand upright."""

    quarters: int
    shape: tuple[int, ...]

    @property
    def degrees(self) -> int:
        return 90 * self.quarters

    @property
    def back(self) -> "Turn":
        """The turn that takes the upright page to the scan."""
        return Turn(-self.quarters % 4, self.shape[::-1] if self.quarters % 2 else self.shape)

    def upright(self, image: _Image) -> _Image:
        """Turn the scan, or any map of it, upright."""
        return _turned(image, self.quarters)

    def as_scanned(self, image: _Image) -> _Image:
        """Turn an upright image back."""
        return _turned(image, -self.quarters % 4)

    def points_as_scanned(self, points: NDArray[Any]) -> NDArray[Any]:
        """Map x and y, in an array of shape (n, 2), from the upright page to the scan."""
        (x, y), (height, width) = points.T, self.shape
        return np.column_stack([(x, y), (y, height - x), (width - x, height - y), (width - y, x)][self.quarters])

    def box_as_scanned(self, box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """Map x, y, width and height from the upright page to the scan."""
        x, y, width, height = box
        corners = self.points_as_scanned(np.array([[x, y], [x + width, y + height]]))
        (x, y), (width, height) = corners.min(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
        return x, y, width, height

    def box_upright(self, box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """Map x, y, width and height from the scan to the upright page."""
        return self.back.box_as_scanned(box)


def _turned(image: _Image, quarters: int) -> _Image:
    if not quarters:
        return image
    plain = np.ascontiguousarray(image).view(np.uint8 if image.dtype == np.bool_ else image.dtype)
    return cv2.rotate(plain, _CLOCKWISE[quarters]).view(image.dtype)  # type: ignore[return-value]
