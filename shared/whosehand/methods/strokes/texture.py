"""The grain of the line itself: width, taper and raggedness, pixel by pixel.

It changes little between scripts, where the shapes of letters change entirely. It also changes with the pen and the
scanner, so it helps to find look-alikes and to order candidates, and never gives a name.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.methods.strokes.gradients import thin_out

REACH = 20
"""No probe of a fern lies further than this from its centre, in either direction."""

_MOST_POINTS = 24_000
_PIXELS = 1_500_000  # on a larger page, only every second or third row is searched, for fewer points


def texture(ink: NDArray[np.uint8], ferns: NDArray[np.int8]) -> NDArray[np.float32]:
    """Measure, as roots, how often each pattern of ink and paper is under each fern on the edge of `ink` (1 is ink).

    A fern (Ozuysal and others) is up to eight probes around a pixel. `ferns` has the shape (ferns, probes, y and x).
    """
    left, top, width, height = cv2.boundingRect(ink)
    padded = np.pad(ink[top : top + height, left : left + width], REACH)
    stride, flat, step = padded.shape[1], padded.ravel(), 1 + padded.size // _PIXELS
    above, rows, below = (padded[row : len(padded) - 2 + row : step] for row in range(3))
    inside = above[:, 1:-1] & below[:, 1:-1] & rows[:, :-2] & rows[:, 2:]
    y, x = np.divmod(thin_out(np.flatnonzero(rows[:, 1:-1] > inside), _MOST_POINTS // step), stride - 2)
    corners = (y * step + 1 - REACH) * stride + x + 1 - REACH
    counts = []
    for fern in (ferns.astype(np.intp) + REACH) @ [stride, 1]:
        patterns = np.zeros(len(corners), np.uint8)
        for probe in fern:
            patterns += patterns
            patterns += flat[probe:].take(corners)
        counts.append(np.bincount(patterns, minlength=2 ** len(fern)))
    shares = np.concatenate(counts) / max(len(corners), 1) + 1 / _MOST_POINTS  # a pattern seen once means little
    return np.sqrt(shares / len(ferns), dtype=np.float32)
