"""A picture of a page's frequent patterns, as in Figure 3 of the paper."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.methods.protocol import Arrays

_COLUMNS = 16
_TILE = 52
_GAP = 6
_CAPTION = 14
_BACKGROUND = 215


def pattern_sheet(signature: Arrays) -> NDArray[np.uint8]:
    """Each class's representative above its number, most frequent first: a grey image, dark ink on white."""
    patterns = signature["representatives"]
    cells = math.isqrt(patterns.shape[1])
    width, height = _TILE + _GAP, _TILE + _CAPTION + _GAP
    rows, columns = math.ceil(len(patterns) / _COLUMNS), min(len(patterns), _COLUMNS)
    sheet = np.full((rows * height + _GAP, columns * width + _GAP), _BACKGROUND, dtype=np.uint8)
    for index, pattern in enumerate(patterns):
        x, y = _GAP + index % _COLUMNS * width, _GAP + index // _COLUMNS * height
        tile = cv2.resize(255 - pattern.reshape(cells, cells), (_TILE, _TILE), interpolation=cv2.INTER_CUBIC)
        sheet[y : y + _TILE, x : x + _TILE] = tile
        cv2.putText(sheet, str(index + 1), (x, y + _TILE + _CAPTION - 2), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0,))
    return sheet
