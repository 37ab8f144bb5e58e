"""A piece of a page's ink, with its place."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.contrast import Grey
from whosehand.ink.networks import HANDWRITING
from whosehand.ink.views import Viewer

_CLOSEUPS = 6
_STRAY = 0.002  # of the ink, which may lie beyond each side of a box


@dataclass(frozen=True)
class Patch:
    """A mask in which True is ink, and where its corner lies on the page."""

    ink: NDArray[np.bool_]
    x: int = 0
    y: int = 0

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the page that it covers."""
        return slice(self.y, self.y + self.ink.shape[0]), slice(self.x, self.x + self.ink.shape[1])

    def box(self, step: int = 1) -> tuple[int, int, int, int]:
        """Give x, y, width and height of the ink on the page, less any stray speck, from every `step`th pixel."""
        sample = np.ascontiguousarray(self.ink[::step, ::step]).view(np.uint8)
        if step > 1 and not sample.any():
            return self.box()
        (left, right), (top, bottom) = (
            step * np.searchsorted(running, [_STRAY * running[-1], (1 - _STRAY) * running[-1]]) + (0, step)
            for running in (
                cv2.reduce(sample, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel().cumsum() for axis in (0, 1)
            )
        )
        return int(self.x + left), int(self.y + top), int(right - left), int(bottom - top)

    def holds(self, points: NDArray[np.float64], reach: float) -> NDArray[np.bool_]:
        """Tell which of (n, 2) x and y on the page lie within about `reach` pixels of the ink."""
        step = max(1, round(reach))
        y, x = np.nonzero(self.ink[:: 1 + step // 3])
        cells = np.zeros(np.add(self.ink.shape, step - 1) // step + 2, np.bool_)
        cells[1 + y * (1 + step // 3) // step, 1 + x // step] = True
        x, y = np.clip((points - (self.x, self.y)) // step + 1, 0, np.subtract(cells.shape[::-1], 1)).astype(np.intp).T
        return cells[y, x]

    def thickened(self) -> NDArray[np.bool_]:
        """Give the ink with two more pixels on each side, which covers the same strokes as another look found them."""
        return np.asarray(cv2.dilate(self.ink.view(np.uint8), np.ones((5, 5), np.uint8)), np.uint8).view(np.bool_)


def is_handwriting(grey: Grey, patch: Patch, size: float) -> bool:
    """Tell from close-ups of a positive page whether some ink is handwriting, and not print, a stamp or a stain."""
    x, y = np.nonzero(patch.ink[::2].T)
    if not len(x):
        return False
    chosen, reach = ((np.arange(_CLOSEUPS) + 0.5) / _CLOSEUPS * len(x)).astype(np.intp), round(6 * size)
    left, top = max(patch.x - reach, 0), max(patch.y - reach, 0)
    viewer = Viewer(grey[top : patch.window[0].stop + reach, left : patch.window[1].stop + reach])
    centres = np.column_stack([x[chosen] + patch.x - left, 2 * y[chosen] + patch.y - top]).astype(np.float64)
    kinds, _ = viewer.closeups(centres, np.full(_CLOSEUPS, size, np.float32))
    return bool(np.exp(kinds[:, HANDWRITING]).mean() > 0.5)


def joined(*patches: Patch) -> Patch:
    """Put the ink of several patches into one."""
    x, y = min(patch.x for patch in patches), min(patch.y for patch in patches)
    bottom, right = (max(patch.window[axis].stop for patch in patches) for axis in (0, 1))
    ink = np.zeros((bottom - y, right - x), np.bool_)
    for patch in patches:
        ink[Patch(patch.ink, patch.x - x, patch.y - y).window] |= patch.ink
    return Patch(ink, x, y)
