"""From a raw scan to its handwriting alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink.areas import Areas, find_areas
from whosehand.ink.binarising import strokes_within
from whosehand.ink.contrast import Grey, as_positive
from whosehand.ink.page_parts import FEW_WORDS
from whosehand.ink.scraps import allowing_for_scrap
from whosehand.ink.turning import Turn
from whosehand.ink.views import Floats

SMALLEST = 8
"""A page must be at least this many pixels across."""

_WHOLE_LEAF = 35  # pitches across; a crop of a word or a line is narrower


@dataclass(frozen=True)
class Handwriting:
    """The handwriting of a page."""

    upright: NDArray[np.bool_]
    """True is ink. It is the whole page, turned so that the writing stands upright."""
    turn: Turn
    """How the scan lies, and the way back to its coordinates."""

    @property
    def ink(self) -> NDArray[np.bool_]:
        """The same, as it lies in the scan."""
        return self.turn.as_scanned(self.upright)


def find_handwriting(grey: Grey) -> Handwriting:
    """Find the handwriting of a page, and which way is up.

    Args:
        grey: The page, uint8 of shape (height, width), positive or negative.

    Raises:
        TooLittleWriting: The page has no handwriting. The message says what it has instead.
    """
    if min(grey.shape) < SMALLEST:
        raise TooLittleWriting(f"The image is less than {SMALLEST} pixels across.")
    grey = as_positive(grey)
    areas = allowing_for_scrap(grey, find_areas(grey))
    _check_amount(areas)
    turn = Turn(areas.turns, grey.shape)
    ink = strokes_of(grey, areas, areas.handwriting, turn)
    if not ink.any():
        raise TooLittleWriting("The page has marks, but no strokes of a pen.")
    return Handwriting(ink, turn)


def find_ink(grey: Grey) -> NDArray[np.bool_]:
    """Return the handwriting of a page as a mask of the same shape, in which True is handwriting.

    Args:
        grey: The page, uint8 of shape (height, width), positive or negative.

    Raises:
        TooLittleWriting: The page has no handwriting. The message says what it has instead.

    Example:
        >>> from whosehand.synthetic.pages import write_page
        >>> page = write_page(writer=7, seed=1)
        >>> find_ink(page).shape == page.shape
        True
    """
    return find_handwriting(grey).ink


def strokes_of(grey: Grey, areas: Areas, chances: Floats, turn: Turn) -> NDArray[np.bool_]:
    """The upright ink of a positive page within one of the maps of its `areas`."""
    if not (chances > 0.5).any():
        return turn.upright(np.zeros(grey.shape, np.bool_))
    pitch = float(np.median(areas.pitch[chances > 0.5]))
    return strokes_within(turn.upright(grey), turn.upright(chances), pitch).view(np.bool_)


def _check_amount(areas: Areas) -> None:
    written, printed = areas.extent(areas.handwriting), areas.extent(areas.printed)
    few_words = written < FEW_WORDS
    if written < (1 if few_words else 0.05) * printed:
        raise TooLittleWriting("The page is printed or typed: it has machine print, but little or no handwriting.")
    if not written:
        raise TooLittleWriting("The page is blank, or has only stains, pictures or marks that show through.")
    pitch = float(np.median(areas.pitch[areas.handwriting > 0.5]))
    height, width = np.multiply(areas.pitch.shape, areas.cell[::-1]) / pitch
    if few_words and min(height, width) > _WHOLE_LEAF and written < 0.05 * height * width:
        raise TooLittleWriting("The page is blank but for a few small marks.")
