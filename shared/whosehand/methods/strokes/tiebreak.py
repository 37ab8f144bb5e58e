"""The texture of the line, as a way to order candidates whom the shapes of the letters cannot tell apart."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.candidates import Scores, highest
from whosehand.matching.confidence import Floats
from whosehand.matching.profiles import Labels, spread
from whosehand.matching.whitening import Whitening
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.model import shipped

_SAMPLE = 400
_AXES = 256
_BLOCK = 1024
_BACKGROUND = 8  # how many pages the shipped background counts for
_MOST_SHARE = 0.55  # of the likeness, for a word or two
_HALVED_AT = 110  # letters on the questioned page


class Tiebreak:
    """Compares the texture of a question with that of each reference.

    Texture settles within a line or two, but writers can share it with a pen or a scanner. So it counts for less the
    more letters there are to go by, and it never adds to the confidence.
    """

    def __init__(self, signatures: Sequence[Arrays]) -> None:
        background = shipped().background_textures
        sample = [signatures[index]["texture"] for index in spread(len(signatures), _SAMPLE).tolist()]
        weights = np.array([1] * len(sample) + [_BACKGROUND / len(background)] * len(background), np.float32)
        self._whiten = Whitening.of(np.vstack([*sample, background]), weights, 0.3, _AXES)
        blocks = (signatures[start : start + _BLOCK] for start in range(0, len(signatures), _BLOCK))
        self._references = np.vstack([self._whiten(np.array([each["texture"] for each in block])) for block in blocks])

    def similarities(self, question: Sequence[Arrays], others: Sequence[Arrays] | None = None) -> Floats:
        """Return the cosine of the whitened mean texture of the question's pages with each reference's, or other's."""
        texture = np.array([page["texture"] for page in question], np.float32).mean(axis=0, keepdims=True)
        rows = self._references if others is None else self._whiten(np.array([each["texture"] for each in others]))
        return (rows @ self._whiten(texture)[0]).astype(np.float64)


def with_texture(scores: Scores, textures: Floats, labels: Labels, question: Sequence[Arrays]) -> tuple[Floats, Floats]:
    """Give the likeness of each writer and of each reference, from their shapes and the references' `textures`."""
    letters = sum(float(signature["amount"]) for signature in question)
    share = _MOST_SHARE / (1 + (letters / _HALVED_AT) ** 4)
    return (
        (1 - share) * scores.writer_similarities + share * highest(textures, labels, len(scores.writers)),
        (1 - share) * scores.similarities + share * textures,
    )
