"""What looks like handwriting up close, and is told from a page's own only by where it lies."""

import cv2
import numpy as np

from whosehand.ink.views import Floats

FEW_WORDS = 300
"""In square pitches. A folio number, a shelfmark or a signature takes less."""

_HEAD = 0.35  # of a page's height
_FACING_WIDTH = 0.14  # of the scan
_SURE = 0.85


def letterhead_rows(letters: Floats, is_print: Floats) -> int:
    """How many rows of an upright map are the head of a typed letter, where engraved script passes for handwriting.

    `letters` is the amount of text in each cell, in square pitches. A page is a typed letter if it has more print
    than handwriting and, from where the print begins, only a few written words.
    """
    printed, written = (letters * (is_print > 0.5)).sum(axis=1), (letters * (is_print <= 0.5)).sum(axis=1)
    if printed.sum() < max(written.sum(), 2 * FEW_WORDS):
        return 0
    head = min(int(np.searchsorted(np.cumsum(printed), 0.15 * printed.sum())), int(_HEAD * len(letters)))
    return head if written[head:].sum() < FEW_WORDS else 0


def without_doubtful_islands(chances: Floats, pitch: float) -> Floats:
    """Clear the patches, such as stamps, that lie apart from all sure writing. `pitch` is in cells."""
    side = 2 * round(pitch) + 1
    count, islands = cv2.connectedComponents(
        cv2.dilate((chances > 0.4).view(np.uint8), np.ones((side, side), np.uint8))
    )
    sure = np.bincount(islands[chances > _SURE], minlength=count) > 0
    return chances * sure[islands.astype(np.intp)] if sure.any() else chances


def without_facing_page(upright: Floats) -> Floats:
    """Clear the ends of another page's lines: a narrow strip that the scan's side cuts off, apart from a wide block.

    A gloss or a column of the page itself has paper between it and the side.
    """
    columns = (upright > 0.5).sum(axis=0)
    cleared, limit = upright.copy(), int(_FACING_WIDTH * len(columns))
    for counts, image in ((columns, cleared), (columns[::-1], cleared[:, ::-1])):
        if counts[0] and counts[:limit].sum() < 0.2 * counts.sum() and len(upright) > len(columns) / 2:
            gaps = np.flatnonzero(counts[:limit] == 0)
            if len(gaps) > 1:
                image[:, : gaps[0]] = 0
    return cleared
