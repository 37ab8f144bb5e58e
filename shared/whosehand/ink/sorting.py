"""Sort all the marks of a page into handwriting, print and the rest, for a person to look at."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.areas import find_areas
from whosehand.ink.contrast import Grey, as_positive, contrast_of
from whosehand.ink.handwriting import SMALLEST, strokes_of
from whosehand.ink.scraps import allowing_for_scrap
from whosehand.ink.turning import Turn

PAPER, LEFT_OUT, PRINTED, WRITTEN = range(4)

_VISIBLE = 45  # darkness, out of 255


def sort_marks(grey: Grey) -> NDArray[np.uint8]:
    """Label each pixel of a page as `PAPER`, `LEFT_OUT`, `PRINTED` or `WRITTEN`. No page is refused."""
    labels = np.full(grey.shape, PAPER, np.uint8)
    if min(grey.shape) < SMALLEST:
        return labels
    grey = as_positive(grey)
    areas = allowing_for_scrap(grey, find_areas(grey))
    turn = Turn(areas.turns, grey.shape)
    labels[contrast_of(grey).darkness > _VISIBLE] = LEFT_OUT
    for label, chances in ((PRINTED, areas.printed), (WRITTEN, areas.handwriting)):
        strokes = turn.as_scanned(strokes_of(grey, areas, chances, turn))
        soft_edge = cv2.dilate(strokes.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        labels[soft_edge & (labels == LEFT_OUT)] = PAPER
        labels[strokes] = label
    return labels
