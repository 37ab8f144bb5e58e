"""Labelled pieces of writing to calibrate on: whole pages and single lines, as they are and in disguise.

In an archive, strangers may share a script that the model has never seen, and one writer's pages may share neither pen
nor pace. So each document is also shown in unfamiliar *scripts*, which bring strangers closer, and some pieces get
their own wear, which sets one writer's pieces apart.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.fitting import variants
from whosehand.fitting.documents import Document
from whosehand.fitting.variants import Image
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.pooling import Codebook

_MOST_PAGES = 4
_WEAR = 0.3, 3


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
_SCRIPTS_OF = {"cursive": list(SCRIPTS), "copiste": list(SCRIPTS), "formula": ["as written", "flat"]}


@dataclass(frozen=True)
class Specimen:
    """A piece of writing, pooled but not yet projected, so that the model of any fold can sign it."""

    document: int
    """Its place among the documents."""
    script: str
    band: int
    """Specimens of one document and script share no ink if this differs."""
    is_line: bool
    is_worn: bool
    halves: NDArray[np.float32]
    amount: float

    @property
    def is_plain(self) -> bool:
        return self.script == "as written" and not self.is_line and not self.is_worn


def make_specimens(documents: Sequence[Document], codebook: Codebook, rng: np.random.Generator) -> list[Specimen]:
    """Make a few pieces of each document in each of its scripts: long and short, as they are and worn."""
    specimens = []
    for index, document in enumerate(documents):
        for script in _SCRIPTS_OF.get(document.collection, ["as written"]):
            for band, is_line, piece in _pieces(document, rng):
                for is_worn in (False, True):
                    ink = _worn(SCRIPTS[script](piece), is_worn * rng.uniform(*_WEAR), rng)
                    with suppress(TooLittleWriting):
                        described = describe_ink(ink, codebook)
                        kind = script, band, is_line, is_worn
                        specimens.append(Specimen(index, *kind, described.halves(), described.amount))
    return specimens


def _pieces(document: Document, rng: np.random.Generator) -> Iterator[tuple[int, bool, Image]]:
    """Number the bands of a document, and give each whole and as a line or two from its middle."""
    for number, band in enumerate(_bands(document, rng)):
        yield number, False, band
        if document.collection != "formula":
            ink = np.cumsum(band.sum(axis=1, dtype=np.float64))
            top = int(np.searchsorted(ink, rng.uniform(0.2, 0.7) * ink[-1]))
            yield number, True, band[top : top + rng.integers(60, 170), : rng.integers(700, 1800)]


def _bands(document: Document, rng: np.random.Generator) -> Iterator[Image]:
    """Take whole pages if there are several, or else the upper and the lower part of one."""
    pages = document.pages[:_MOST_PAGES]
    if len(pages) > 1 and document.collection != "cursive":  # its folders hold letters by many people
        yield from (page.cover for page in pages)
    else:
        cover = max((page.cover for page in document.pages), key=cv2.countNonZero)
        ink = np.cumsum(cover.sum(axis=1, dtype=np.float64))
        yield from np.split(cover, [np.searchsorted(ink, rng.uniform(0.3, 0.7) * ink[-1])])


def _worn(cover: Image, wear: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Redraw writing as if on another day, at another pace and with another pen."""
    if not wear:
        return variants.same_pen(cover).view(np.bool_)
    cover = _warp(cover[:1400], np.exp(0.08 * wear * rng.normal()), 0.1 * wear * rng.normal())
    return variants.other_pen(variants.hurried(cover, rng, 0.7 * wear), rng).view(np.bool_)
