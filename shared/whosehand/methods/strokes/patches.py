"""Small pictures of the writing, centred on its contours, at a standard size."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.methods.strokes import geometry

PITCH = 10.0
SIDE = 24
COUNT = 2500
LEAST_AMOUNT = 5.0


@dataclass(frozen=True)
class Patches:
    """`pixels` is uint8 of shape (n, side, side), 255 for ink; `points` holds each centre's x and y on the page."""

    pixels: NDArray[np.uint8]
    points: NDArray[np.float32]
    pitch: float
    amount: float


def cut(ink: NDArray[np.bool_]) -> Patches:
    """Cut patches along the contours of `ink` (True is ink). Raises `TooLittleWriting`."""
    mask = ink.view(np.uint8)
    pitch = geometry.pitch(mask)
    zoom = min(PITCH / pitch, 1.5)
    size = [max(1, round(side * zoom)) for side in ink.shape[::-1]]
    small = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)
    solid = small > 64
    edge = np.flatnonzero((solid[1:, 1:] != solid[:-1, 1:]) | (solid[1:, 1:] != solid[1:, :-1]))
    amount = len(edge) / PITCH / 8
    if amount < LEAST_AMOUNT:
        raise TooLittleWriting("the page holds no more than a few letters")
    y, x = np.divmod(np.random.default_rng(0).choice(edge, min(COUNT, len(edge)), replace=False), size[0] - 1)
    pixels = sliding_window_view(np.pad(small, SIDE // 2), (SIDE, SIDE))[y + 1, x + 1]
    return Patches(pixels, (np.column_stack([x, y]) / zoom).astype(np.float32), pitch, amount)
