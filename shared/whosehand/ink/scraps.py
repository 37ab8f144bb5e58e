"""A crop of a few letters, which gives the networks too little to judge by."""

import numpy as np

from whosehand.ink.areas import Areas
from whosehand.ink.blots import blots_of
from whosehand.ink.contrast import Grey, contrast_of

_MOST_PIXELS = 250_000
_MOST_PIECES = 10
_MOST_TEXT = 100  # square pitches: five to ten letters
_CLEAR = 60  # darkness, out of 255


def allowing_for_scrap(grey: Grey, found: Areas) -> Areas:
    """Take all of a small image for handwriting if it holds a few clear, tall strokes. Otherwise `found` stands."""
    if grey.size > _MOST_PIXELS or found.extent(found.printed + found.handwriting) > _MOST_TEXT:
        return found
    contrast = contrast_of(grey)
    pen = contrast.stroke.width
    blots = blots_of((contrast.darkness > contrast.stroke.darkness // 2).view(np.uint8))
    heights = blots.height[blots.area >= pen**2]
    if contrast.stroke.darkness < _CLEAR or not 2 <= len(heights) <= _MOST_PIECES or blots.area.sum() > grey.size / 4:
        return found
    if heights.max() < max(4 * pen, 0.15 * len(grey)):
        return found
    everywhere = np.ones_like(found.pitch)
    return Areas(everywhere, 0 * everywhere, everywhere * np.float32(heights.max() / 3), found.cell, 0)
