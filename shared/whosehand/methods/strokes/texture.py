"""The grain of the line itself: width, taper and raggedness, pixel by pixel.

It changes little between scripts, where the shapes of letters change entirely. It also changes with the pen and the
scanner, so it helps to find look-alikes and is never used to give a name.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.methods.strokes.gradients import thin_out

REACH = 20
"""No probe of a fern lies further than this from its centre, in either direction."""

_MOST_POINTS = 24_000


def texture(ink: NDArray[np.uint8], ferns: NDArray[np.int8]) -> NDArray[np.float32]:
    """How often each pattern of ink and paper lies under each fern, along the edge of `ink` (1 is ink), as roots.

    A fern (Ozuysal and others) is a few probes around a pixel: `ferns` has the shape (ferns, probes, 2), y then x.
    """
    left, top, width, height = cv2.boundingRect(ink)
    padded = np.asarray(cv2.copyMakeBorder(ink[top : top + height, left : left + width], *[REACH] * 4, 0), np.uint8)
    inside = np.asarray(cv2.erode(padded, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))
    edge = thin_out(np.flatnonzero(padded > inside), _MOST_POINTS)
    stride, flat = padded.shape[1], padded.ravel()
    edge -= REACH * (stride + 1)
    counts = []
    for fern in (ferns.astype(np.intp) + REACH) @ [stride, 1]:
        patterns = np.zeros(len(edge), np.uint16)
        for probe in fern:
            patterns += patterns
            patterns += flat[probe:].take(edge)
        counts.append(np.bincount(patterns, minlength=2 ** len(fern)))
    return np.sqrt(np.concatenate(counts) / (len(edge) * len(ferns)), dtype=np.float32)
