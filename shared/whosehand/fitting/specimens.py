"""Labelled pieces of writing to calibrate on, cut from modern pages and disguised as other kinds of collection.

In a real archive two strangers may share a script, a pen and a scanner, and one writer's pages may share none of them.
So every writer is shown in each of several *styles*, which bring strangers closer, and every piece then gets its own
wear, which sets one writer's pieces apart.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.handwriting import find_ink
from whosehand.methods.strokes.geometry import pitch
from whosehand.synthetic.pages import write_page

Mask = NDArray[np.uint8]
"""255 is ink and 0 is paper, at `_PITCH` pixels from one stroke to the next."""

_PITCH = 16
_PIECES = 3
_FIRST_SYNTHETIC = 1000  # past the writers of the examples and the tests
_FORMULA = "in witness whereof I have set my hand and seal on the day and in the year first written above"


def _warp(mask: Mask, *, width: float = 1, slant: float = 0) -> Mask:
    height = len(mask)
    matrix = np.array([[width, -slant, max(slant, 0) * height], [0, 1, 0]])
    return np.asarray(cv2.warpAffine(mask, matrix, (round(mask.shape[1] * width + abs(slant) * height), height)))


def _nib(mask: Mask, breadth: int) -> Mask:
    return np.asarray(cv2.dilate(mask, np.eye(breadth, dtype=np.uint8)[::-1].copy()))


def _coarse(mask: Mask) -> Mask:
    return np.asarray(cv2.add(blurred := cv2.GaussianBlur(mask, (0, 0), 2), blurred))


STYLES: dict[str, Callable[[Mask], Mask]] = {
    "as written": lambda mask: mask,
    "broad nib": lambda mask: _nib(mask, 4),
    "book hand": lambda mask: _nib(_warp(mask, width=0.65), 5),
    "sloping": lambda mask: _warp(mask, width=1.2, slant=0.6),
    "coarse film": _coarse,
    "flat script": lambda mask: _warp(np.ascontiguousarray(mask[::-1, ::-1]), width=2.2),
    "backhand": lambda mask: _nib(_warp(mask, width=2.8, slant=-0.9), 3),
}


def written_area(grey: NDArray[np.uint8]) -> Mask:
    """The handwriting of a page, at the standard size."""
    ink = find_ink(grey).view(np.uint8)
    zoom = _PITCH / pitch(ink)
    x, y, width, height = cv2.boundingRect(ink)
    area = ink[y : y + height, x : x + width] * np.uint8(255)
    return np.asarray(cv2.resize(area, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def collections(pages: Sequence[Sequence[Mask]], rng: np.random.Generator) -> Iterator[list[list[NDArray[np.bool_]]]]:
    """From each writer's pages, collections that hold a few pieces by each of as many writers. True is ink.

    Three are synthetic: one of whole pages, and two in which everyone copies the same short formula.
    """
    columns = [_stack(masks) for masks in pages]
    for style in STYLES.values():
        yield [[_wear(style(band), rng) for band in _bands(columns, writer, rng)] for writer in range(len(pages))]
    writers, seeds = range(_FIRST_SYNTHETIC, _FIRST_SYNTHETIC + len(pages)), range(_PIECES)
    yield [
        [_wear(written_area(write_page(writer, seed, lines=int(rng.integers(3, 15)))), rng) for seed in seeds]
        for writer in writers
    ]
    formulas = [[written_area(write_page(writer, seed, text=_FORMULA)) for seed in seeds] for writer in writers]
    for name in ("flat script", "book hand"):
        yield [[_wear(STYLES[name](mask), rng) for mask in masks] for masks in formulas]


def _bands(columns: Sequence[Mask], writer: int, rng: np.random.Generator) -> Iterator[Mask]:
    """A writer's text in bands that share none, from a line to most of a page. A few carry a note by someone else."""
    ink = np.cumsum(columns[writer].sum(axis=1, dtype=np.float64))
    shares = np.cumsum([0, *(0.04 + (1 - 0.04 * _PIECES) * rng.dirichlet([2] * _PIECES))])
    for top, bottom in pairwise(np.searchsorted(ink, shares * ink[-1])):
        band = columns[writer][top:bottom]
        if rng.random() < 0.1:
            note = columns[writer - int(rng.integers(1, len(columns)))]
            band = _stack([band, note[len(note) // 4 :][: 1 + round(len(band) * rng.uniform(0.1, 0.5))]])
        yield band


def _stack(masks: Sequence[Mask]) -> Mask:
    width = max(mask.shape[1] for mask in masks)
    return np.vstack([np.pad(mask, ((0, 0), (0, width - mask.shape[1]))) for mask in masks])


def _wear(mask: Mask, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Another day, pen and scan: mostly a little different, now and then a lot."""
    much = min(rng.exponential(), 3)
    mask = _warp(mask, width=np.exp(0.05 * much * rng.normal()), slant=0.04 * much * rng.normal())
    zoom = rng.uniform(0.7, 1.3)
    soft = cv2.GaussianBlur(cv2.resize(mask, None, fx=zoom, fy=zoom), (0, 0), 0.6 * zoom)
    return np.asarray(soft > np.clip(90 * np.exp(0.25 * much * rng.normal()), 30, 160))
