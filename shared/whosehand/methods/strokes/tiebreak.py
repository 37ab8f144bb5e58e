"""The texture of the line, as a way to order candidates whom the shapes of the letters cannot tell apart."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.confidence import Floats
from whosehand.matching.profiles import spread
from whosehand.matching.whitening import Whitening
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.model import shipped

_SAMPLE = 400
_AXES = 256
_BLOCK = 1024
_BACKGROUND = 8  # how many pages the shipped background counts for
_WORTH = 1000  # the score for a perfect match, times the letters on the questioned page
_FEWEST_LETTERS = 40


class Tiebreak:
    """Texture settles within a line or two, but writers can share it with a pen or a scanner. So it counts for less
    the more letters there are to go by, and it never adds to the confidence."""

    def __init__(self, signatures: Sequence[Arrays]) -> None:
        background = shipped().background_textures
        sample = [signatures[index]["texture"] for index in spread(len(signatures), _SAMPLE).tolist()]
        weights = np.array([1] * len(sample) + [_BACKGROUND / len(background)] * len(background), np.float32)
        self._whiten = Whitening.of(np.vstack([*sample, background]), weights, 0.3, _AXES)
        blocks = (signatures[start : start + _BLOCK] for start in range(0, len(signatures), _BLOCK))
        self._references = np.vstack([self._whiten(np.array([each["texture"] for each in block])) for block in blocks])

    def scores(self, question: Arrays) -> Floats:
        """What to add to each reference's score."""
        cosines = self._references @ self._whiten(question["texture"][None])[0]
        return cosines.astype(np.float64) * _WORTH / max(float(question["amount"]), _FEWEST_LETTERS)
