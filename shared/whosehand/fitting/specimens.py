"""Labelled pieces of writing to calibrate on: whole pages and single lines, as they are and in disguise.

In an archive, strangers may share a script that the model has never seen, and one writer's pages may share neither pen
nor pace. So each document is also shown in unfamiliar *scripts*, which bring strangers closer, and some pieces get
their own wear, which sets one writer's pieces apart.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.fitting import variants
from whosehand.fitting.documents import Document
from whosehand.fitting.variants import Image
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.pooling import Codebook

_PIECES = 3


def _warp(cover: Image, width: float = 1, slant: float = 0) -> Image:
    height = len(cover)
    matrix = np.array([[width, -slant, max(slant, 0) * height], [0, 1, 0]], np.float64)
    return np.asarray(cv2.warpAffine(cover, matrix, (round(cover.shape[1] * width + abs(slant) * height), height)))


def _sideways(cover: Image) -> Image:
    return np.ascontiguousarray(cover.T)


SCRIPTS: dict[str, Callable[[Image], Image]] = {
    "as written": lambda cover: cover,
    "flat": lambda cover: _warp(np.ascontiguousarray(cover[::-1, ::-1]), width=2),
    "backhand": lambda cover: _warp(cover, width=1.3, slant=-1),
    "sideways": _sideways,
}


@dataclass(frozen=True)
class Specimen:
    """A piece of writing, pooled but not yet projected, so that the model of any fold can sign it."""

    document: int
    """Its place among the documents."""
    script: str
    halves: NDArray[np.float32]
    amount: float


def make_specimens(documents: Sequence[Document], codebook: Codebook, rng: np.random.Generator) -> list[Specimen]:
    """Make a few pieces of each document in each script. Those of one document and script share no ink."""
    specimens = []
    for index, document in enumerate(documents):
        unfamiliar = [] if document.collection in ("corpus", "fonts") else list(SCRIPTS)[1:]
        for script in ("as written", *unfamiliar):
            for piece in _pieces(document, rng):
                wear = min(rng.exponential(), 3) * (rng.random() < (0.2 if document.collection == "corpus" else 0.4))
                with suppress(TooLittleWriting):
                    described = describe_ink(_worn(SCRIPTS[script](piece), wear, rng), codebook)
                    specimens.append(Specimen(index, script, described.halves(), described.amount))
    return specimens


def _pieces(document: Document, rng: np.random.Generator) -> Iterator[Image]:
    """Take whole pages if there are several, or else bands of them; and now and then only a line or two of each."""
    pages = document.pages
    if document.collection == "cursive":  # its folders hold letters by many people
        pages = [max(pages, key=lambda page: cv2.countNonZero(page.cover))]
    for number, page in enumerate(pages):
        count = len(range(number, max(_PIECES, len(pages)), len(pages)))
        ink = np.cumsum(page.cover.sum(axis=1, dtype=np.float64))
        shares = np.cumsum([0, *(0.1 + (1 - 0.1 * count) * rng.dirichlet([2] * count))])
        for top, bottom in pairwise(np.searchsorted(ink, 0.999 * shares * ink[-1])):
            if rng.random() < 0.2 and document.collection != "formula":
                top = int(np.searchsorted(ink, (ink[top] + ink[bottom]) / 2))
                yield page.cover[top : min(bottom, top + int(rng.uniform(60, 160))) + 1, : rng.integers(700, 1800)]
            else:
                yield page.cover[top : bottom + 1]


def _worn(cover: Image, wear: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Redraw writing as if on another day, at another pace and with another pen."""
    if not wear:
        return variants.same_pen(cover).view(np.bool_)
    cover = _warp(cover[:1400], np.exp(0.08 * wear * rng.normal()), 0.1 * wear * rng.normal())
    return variants.other_pen(variants.hurried(cover, rng, 0.7 * wear), rng).view(np.bool_)
