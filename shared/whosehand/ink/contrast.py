"""How dark a page is against its own paper, and what its strokes are like."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.runs import BAND, runs_of, weighted_median

Grey = NDArray[np.uint8]

_SAMPLED_ROWS = 128
_FAINTEST = 14  # Darkness, out of 255, below which a mark is not even looked at.
_DIMMEST_PAPER = 48  # Noise in anything darker is not amplified further.


@dataclass(frozen=True)
class Stroke:
    """The typical stroke of a page."""

    darkness: int
    """At its middle: 0 is the paper and 255 is black."""
    width: float
    """In pixels, along a row."""


@dataclass(frozen=True)
class Contrast:
    """A page with its paper taken away."""

    darkness: Grey
    """In the shape of the page: 0 is the paper and 255 is black."""
    stroke: Stroke


def as_positive(grey: Grey) -> Grey:
    """The page itself or, if its fine detail is light on a dark ground, its inverse."""
    rows = _sample(grey)
    ground = cv2.blur(rows, (max(31, grey.shape[1] // 30) | 1, 1))
    detail = rows.astype(np.float32) - ground
    cubes = detail * detail * detail
    strength = np.abs(cubes)
    light_detail = cubes.sum() > 0.2 * strength.sum()
    return ~grey if light_detail and np.vdot(strength, ground.astype(np.float32)) < 170 * strength.sum() else grey


def contrast_of(grey: Grey, pitch: float = 16, written: NDArray[np.bool_] | None = None) -> Contrast:
    """Even out the light and stains of a page (dark ink on light paper) whose strokes are `pitch` pixels apart.

    `written` is a coarse map of the places from which the typical stroke is taken; by default, all.
    """
    height, width = grey.shape
    cell = 4 if pitch > 10 and min(height, width) >= 4 else 2
    small = grey[: height - height % cell, : width - width % cell]
    for _ in range(cell // 2):
        small = np.asarray(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    paper = _paper(np.pad(small, (0, 1), "edge"), max(2.2 * pitch, 16) / cell)
    paper = np.asarray(cv2.resize(paper, None, fx=cell, fy=cell), np.uint8)[:height, :width]
    darkness = _darkness(grey, paper)
    rows = _sample(darkness)
    if written is not None:
        rows *= written[_sampled_rows(height) * len(written) // height][:, np.arange(width) * written.shape[1] // width]
    return Contrast(darkness, _stroke(rows, _sample(paper)))


def _sampled_rows(height: int) -> NDArray[np.intp]:
    """Rows spread by the golden ratio, so that they cannot keep step with the lines of writing."""
    return np.unique((np.arange(_SAMPLED_ROWS) * 0.6180339887 % 1 * height).astype(np.intp))


def _sample(image: Grey) -> Grey:
    return image[_sampled_rows(len(image))]


def _paper(small: Grey, reach: float) -> Grey:
    """The page without anything dark that is narrower than `reach`."""
    side = int(reach) | 1
    return np.asarray(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8)), np.uint8)


def _darkness(grey: Grey, paper: Grey) -> Grey:
    darkness = np.empty(grey.shape, np.uint8)
    for top in range(0, len(grey), BAND):
        band = slice(top, top + BAND)
        shade = cv2.subtract(paper[band], grey[band])
        cv2.divide(shade, cv2.max(paper[band], _DIMMEST_PAPER), darkness[band], scale=255)
    return darkness


def _stroke(rows: Grey, paper: Grey) -> Stroke:
    """The typical stroke that these rows of darkness cross.

    Every crossing votes, and a dark one far more than a faint one: so writing outvotes both a few black lines and a
    leaf full of grain or show-through. No row has many more votes than others, though it run along a dotted line.
    """
    darkness = 2 * _FAINTEST
    for _ in range(2):
        runs = runs_of(rows > max(_FAINTEST, 0.45 * darkness))
        peaks, ground = runs.peaks(rows), paper[runs.y, runs.x]
        votes = (peaks * ground.astype(np.float64)) ** 2
        in_row = np.bincount(runs.y, votes, len(rows))
        votes *= np.minimum(1, (np.sort(in_row)[len(rows) * 85 // 100] + 0.02 * in_row.max()) / (in_row[runs.y] + 1))
        darkness = weighted_median(peaks, votes)
    lengths = np.sort(runs.length[peaks >= 0.7 * darkness])
    width = float(lengths[len(lengths) // 8 : len(lengths) * 5 // 8 + 1].mean()) if len(lengths) else 1
    return Stroke(max(darkness, _FAINTEST), width)
