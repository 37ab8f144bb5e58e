"""Labelled pieces of writing to calibrate on, cut from modern pages and disguised as other kinds of collection.

In a real archive two strangers may share a script, a pen and a scanner, and one writer's pages may share none of them.
So every writer is shown in each of several *styles*, which bring strangers closer, and every piece then gets its own
wear, which sets one writer's pieces apart.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.handwriting import find_ink
from whosehand.methods.strokes.geometry import pitch

Mask = NDArray[np.uint8]
"""255 is ink and 0 is paper, at `_PITCH` pixels from one stroke to the next."""

_PITCH = 13
_PIECES = 4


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
    "broad nib": lambda mask: _nib(_warp(mask, width=0.8), 4),
    "sloping": lambda mask: _warp(mask, width=1.2, slant=0.6),
    "coarse film": _coarse,
    "another script": lambda mask: np.ascontiguousarray(mask[::-1]),
    "flat script": lambda mask: _warp(np.ascontiguousarray(mask[:, ::-1]), width=1.7),
}


def written_area(grey: NDArray[np.uint8]) -> Mask:
    """The handwriting of a page, at the standard size."""
    ink = find_ink(grey).view(np.uint8)
    zoom = _PITCH / pitch(ink)
    x, y, width, height = cv2.boundingRect(ink)
    area = ink[y : y + height, x : x + width] * np.uint8(255)
    return np.asarray(cv2.resize(area, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def pieces(
    pages: Mapping[str, Sequence[Mask]], style: str, rng: np.random.Generator
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each writer's pages, cut into bands that share no text, from a line to most of a page. True is ink."""
    columns = {writer: _stack(masks) for writer, masks in pages.items()}
    for writer, column in columns.items():
        ink = np.cumsum(column.sum(axis=1, dtype=np.float64))
        shares = np.cumsum([0, *(0.04 + (1 - 0.04 * _PIECES) * rng.dirichlet([1.5] * _PIECES))])
        for top, bottom in pairwise(np.searchsorted(ink, shares * ink[-1])):
            band = column[top:bottom]
            if rng.random() < 0.15:
                note = columns[str(rng.choice([other for other in columns if other != writer]))]
                band = _stack([band, note[len(note) // 4 :][: 1 + round(len(band) * rng.uniform(0.1, 0.5))]])
            yield writer, _wear(STYLES[style](band), rng)


def _stack(masks: Sequence[Mask]) -> Mask:
    width = max(mask.shape[1] for mask in masks)
    return np.vstack([np.pad(mask, ((0, 0), (0, width - mask.shape[1]))) for mask in masks])


def _wear(mask: Mask, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Another day, pen and scan: mostly a little different, now and then a lot."""
    much = min(rng.exponential(), 3)
    mask = _warp(mask, width=np.exp(0.05 * much * rng.normal()), slant=0.04 * much * rng.normal())
    zoom = rng.uniform(0.7, 1.3)
    soft = cv2.GaussianBlur(cv2.resize(mask, None, fx=zoom, fy=zoom), (0, 0), 0.8 * zoom)
    level = np.clip(np.percentile(soft[soft > 20], 45) * np.exp(0.2 * much * rng.normal()), 25, 170)
    return np.asarray(soft > level)
