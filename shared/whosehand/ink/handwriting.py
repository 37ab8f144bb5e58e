"""From a raw scan to its handwriting alone."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink import clutter
from whosehand.ink.blots import Blots, Chosen, blots_of
from whosehand.ink.contrast import Contrast, as_positive, contrast_of
from whosehand.ink.ruling import erase_ruling
from whosehand.ink.stamps import stamped
from whosehand.ink.typeset import printed

_INK = 0.43  # Of the darkness of the page's typical stroke.
_SMALLEST = 8
_FEW_WORDS = 300  # Pen widths of stroke. A folio number or a shelfmark has less.
_WHOLE_LEAF = 1500  # Squares as high as the writing. A crop of a word or a line has fewer.


@dataclass(frozen=True)
class _Sorting:
    """The marks of a page, sorted. `ink` is 1 for every blot, whatever it turned out to be."""

    ink: NDArray[np.uint8]
    blots: Blots
    faint: Chosen
    typeset: Chosen
    written: Chosen
    size: float
    """The height of the writing."""
    covered: int
    """How many pixels were dark, ruled lines included."""

    def amount(self, chosen: Chosen) -> int:
        return int(self.blots.crossings[chosen].sum())

    def paint(self, image: NDArray[np.uint8], chosen: Chosen, value: int) -> NDArray[np.uint8]:
        image[self.blots.runs[chosen[self.blots.owner]].pixels()] = value
        return image


def find_ink(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Return the handwriting of a page (uint8, 2-D, positive or negative): same shape, True is handwriting.

    Raises `TooLittleWriting`, with the reason, for a page without any.
    """
    if min(grey.shape) < _SMALLEST:
        raise TooLittleWriting(f"The image is less than {_SMALLEST} pixels across.")
    contrast = contrast_of(as_positive(grey))
    if not contrast.stroke.is_ink:
        raise TooLittleWriting("The page is blank, or has only stains and marks that show through from the back.")
    if contrast.is_mottled:
        raise TooLittleWriting("The image is noise, a pattern or a picture, not writing on paper.")
    marks = _sort(contrast)
    if marks.blots.area[marks.written].sum() < 0.55 * marks.covered:
        # Print or ruling has set the standard, which the pencil that fills in a form would not meet.
        stroke = contrast.stroke_without(marks.paint(_binarised(contrast), marks.written | marks.faint, 0))
        if stroke.is_ink and stroke.differs_from(contrast.stroke):
            contrast = replace(contrast, stroke=stroke)
            marks = _sort(contrast)

    typeset = marks.amount(marks.typeset)
    written = marks.amount(marks.written)
    few_words = written < _FEW_WORDS * contrast.stroke.width
    if written < (0.5 if few_words else 0.06) * typeset:
        raise TooLittleWriting("The page has machine print, and little or no handwriting.")
    other = marks.amount(~marks.written & ~marks.faint & ~marks.typeset)
    if written <= 0.1 * other or (written < 3 * other and clutter.only_a_frame(marks.blots, marks.written)):
        raise TooLittleWriting("The page has marks, such as edges, lines or a picture, but no handwriting.")
    if few_words and grey.size > _WHOLE_LEAF * marks.size**2:
        raise TooLittleWriting("The page is blank but for a few small marks.")
    return marks.paint(marks.ink, ~marks.written, 0).view(np.bool_)


def _binarised(contrast: Contrast) -> NDArray[np.uint8]:
    return (contrast.darkness > int(_INK * contrast.stroke.darkness)).view(np.uint8)


def _sort(contrast: Contrast) -> _Sorting:
    pen = contrast.stroke.width
    ink = _binarised(contrast)
    covered = cv2.countNonZero(ink)
    spared = erase_ruling(ink, contrast)
    blots = blots_of(ink)
    faint = clutter.faint(blots, contrast)
    size = clutter.writing_height(blots, ~faint, pen)
    scraps = blots.mostly(spared[blots.runs.y, blots.runs.x + blots.runs.length // 2], 0.85)
    junk = clutter.misshapen(blots, contrast, size) & ~faint
    written = ~(faint | scraps | junk | clutter.straggling(blots, pen, size) | stamped(blots, contrast, size))
    typeset = printed(blots, written, contrast.darkness)
    written &= ~typeset
    written &= ~clutter.dotted(blots, written, pen)
    written &= ~clutter.crowded_out(blots, written, junk, pen, size)
    written &= ~clutter.stray(blots, written, size)
    return _Sorting(ink, blots, faint, typeset, written, size, covered)
