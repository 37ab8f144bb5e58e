"""A method so plain that a model can foresee its answers: a page is one grey, and the nearest grey wins."""

import numpy as np

from whosehand.errors import PageFailed, TooLittleWriting
from whosehand.methods.protocol import Ranking
from whosehand.methods.strokes.method import Strokes

GREYS = {"a1": 10, "a2": 13, "a3": 20, "b1": 80, "b2": 85, "c1": 170, "blank": 255}
"""No page lies midway between two others."""
NEAR = 12


class Gallery:
    def __init__(self, references):
        self.writers = sorted({reference.writer for reference in references})
        self._labels = np.array([reference.writer for reference in references])
        self._greys = np.array([float(reference.signature["grey"]) for reference in references])

    def rank(self, question, without=()):
        scores = -np.abs(self._greys - float(question[0]["grey"]))
        scores[list(without)] = -np.inf
        by_writer = np.array([scores[self._labels == writer].max() for writer in self.writers])
        return Ranking(by_writer, scores, 0.9, bool(scores.max() >= -NEAR))


def install(monkeypatch, unreadable):
    """Put it in the place of `strokes`. The pages in the set `unreadable` fail for as long as they are in it."""

    def sign(self, page):
        grey = int(page.grey[0, 0])
        if grey in [GREYS[name] for name in unreadable]:
            raise PageFailed("It cannot be read just now.")
        if grey == GREYS["blank"]:
            raise TooLittleWriting("It is blank.")
        return {"grey": np.array(grey)}

    monkeypatch.setattr(Strokes, "sign", sign)
    monkeypatch.setattr(Strokes, "gallery", lambda self, references: Gallery(references))
