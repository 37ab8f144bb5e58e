"""How large and how tilted the writing on a page is, so that neither counts as evidence."""

import numpy as np
from numpy.typing import NDArray

_LONGEST_PITCH = 1000
_ANGLES = np.radians(np.arange(-10, 10.01, 0.5))


def pitch(ink: NDArray[np.uint8]) -> float:
    """The typical distance in pixels from one stroke to the next along a line of `ink` (1 is ink).

    It is measured from left edge to left edge, so the width of the pen does not change it.
    """
    rows = ink[:: 1 + ink.size // 1_500_000]
    gaps = np.diff(np.flatnonzero(rows[:, 1:] > rows[:, :-1]))
    lengths = np.arange(3, _LONGEST_PITCH)
    counts = np.bincount(gaps[gaps < _LONGEST_PITCH], minlength=_LONGEST_PITCH)[3:] + 1e-9
    logs = np.log(lengths)
    centre = np.average(logs, weights=counts)
    for _ in range(8):  # mean shift: neither grain nor the gaps between words and columns pull it far
        centre = np.average(logs, weights=counts * np.exp(-0.5 * (logs - centre) ** 2))
    return float(np.exp(centre))


def skew(points: NDArray[np.float32]) -> float:
    """The angle in radians at which the lines fall to the right, from (n, 2) x and y of ink, counted in pitches."""
    heights = 4 * (np.outer(np.cos(_ANGLES), points[:, 1]) - np.outer(np.sin(_ANGLES), points[:, 0]))
    rows = (heights - heights.min()).astype(np.intp)
    sharpness = [np.square(np.convolve(np.bincount(row), [1, 2, 3, 2, 1])).sum() for row in rows]
    return float(_ANGLES[np.argmax(sharpness)])
