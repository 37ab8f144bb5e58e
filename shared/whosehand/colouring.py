"""The colours in which `show` and the review pages tell a page's marks apart."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink import sorting
from whosehand.methods.protocol import Mark, Method, Page

_USED = sorting.WRITTEN + 1

LEGEND = {
    _USED: ("Handwriting used", (0, 70, 170)),
    sorting.WRITTEN: ("Handwriting not used", (95, 180, 235)),
    sorting.PRINTED: ("Print", (0, 140, 70)),
    sorting.LEFT_OUT: ("Left out", (225, 150, 185)),
}
"""For each label but that of the paper, which is 0: its meaning, and its red, green and blue."""
MARK = (215, 60, 0)
"""The colour of the boxes round the places that a method looked at."""


@dataclass(frozen=True)
class Coloured:
    """A label for each pixel of a page, the method's marks and, if it refuses the page, why."""

    labels: NDArray[np.uint8]
    marks: tuple[Mark, ...] = ()
    refusal: str = ""


def colour(method: Method, page: Page) -> Coloured:
    """Label what a method uses of a page, and what else is on it."""
    labels = sorting.sort_marks(page.grey)
    try:
        seen = method.see(page)
    except TooLittleWriting as refusal:
        return Coloured(labels, refusal=str(refusal))
    labels[cv2.dilate(seen.ink.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0] = sorting.PAPER  # its soft edge
    labels[seen.ink] = _USED
    return Coloured(labels, seen.marks)
