"""From a raw scan to its handwriting alone."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting


def find_ink(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Return the handwriting of a page: same shape as `grey` (uint8, dark ink on light paper), True is ink.

    Raises `TooLittleWriting` for a page without any.
    """
    height, width = grey.shape
    small = cv2.resize(grey, (max(1, width // 4), max(1, height // 4)), interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)), (5, 5))
    paper = cv2.resize(paper, (width, height))
    flat = cv2.divide(grey, paper, scale=255)
    flat[paper < 0.5 * np.median(small)] = 255
    level, ink = cv2.threshold(flat, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    if level > 225 or cv2.countNonZero(ink) < 100:
        raise TooLittleWriting("the page is blank")
    return np.asarray(ink, np.uint8).view(np.bool_)
