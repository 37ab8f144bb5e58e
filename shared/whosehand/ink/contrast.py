"""How dark a page is against its own paper, and what its strokes are like."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.runs import BAND, runs_of, weighted_median

Grey = NDArray[np.uint8]

_SAMPLED_ROWS = 128
_MOST_CROSSINGS = 1_200_000  # Strokes met along all the rows. A dense double page has a quarter of this.
_FAINTEST = 20  # Darkness, out of 255, below which a mark is not even looked at.
_DIMMEST_PAPER = 48  # Noise in anything darker is not amplified further.


@dataclass(frozen=True)
class Stroke:
    """The typical stroke of a page."""

    darkness: int
    """At its middle: 0 is the paper and 255 is black."""
    width: float
    """In pixels, along a row."""
    sharpness: float
    """The share of its darkness that is gone just outside its edge. What shows through the leaf is blurred."""

    @property
    def is_ink(self) -> bool:
        """Whether it is dark enough, or else sharp enough, to have been written on this side of the leaf."""
        if self.darkness < 100 and self.width > 14:
            return False  # Pale and broad: a stain.
        return self.darkness >= (42 if self.sharpness >= 0.95 else 58)

    def differs_from(self, other: "Stroke") -> bool:
        """Whether it is so much paler, broader or finer that it would be judged wrongly by the other's standard."""
        return self.darkness < 0.8 * other.darkness or not 0.7 < self.width / other.width < 1.4


@dataclass(frozen=True)
class Contrast:
    """A page with its paper taken away."""

    darkness: Grey
    """In the shape of the page: 0 is the paper and 255 is black."""
    off_page: Grey
    """One cell for each `cell` pixels square: 1 where it is too dark for paper, as on the bed of a scanner."""
    cell: int
    stroke: Stroke

    @property
    def is_mottled(self) -> bool:
        """Whether it has no clear paper, or far more edges than a page could: noise, a pattern or a photograph."""
        rows = _sample(self.darkness)
        edges = len(runs_of(rows > self.stroke.darkness // 2)) * len(self.darkness) / len(rows)
        shaded = np.count_nonzero(rows > self.stroke.darkness // 5) > 0.6 * rows.size
        return bool(edges > _MOST_CROSSINGS or (shaded and self.stroke.sharpness < 0.9))

    def stroke_without(self, marks: Grey) -> Stroke:
        """The typical stroke once `marks` (1 where there is one) and their fringes are rubbed out."""
        rows = _sample(self.darkness) * (
            _sample(np.asarray(cv2.dilate(marks, np.ones((5, 5), np.uint8)), np.uint8)) == 0
        )
        return _stroke(rows, np.full_like(rows, 255))[0]


def as_positive(grey: Grey) -> Grey:
    """The page itself or, if its fine detail is light on a dark ground, its inverse."""
    rows = _sample(grey)
    ground = cv2.blur(rows, (max(31, grey.shape[1] // 30) | 1, 1))
    detail = rows.astype(np.float32) - ground
    cubes = detail * detail * detail
    strength = np.abs(cubes)
    light_detail = cubes.sum() > 0.2 * strength.sum()
    return ~grey if light_detail and np.vdot(strength, ground.astype(np.float32)) < 170 * strength.sum() else grey


def contrast_of(grey: Grey) -> Contrast:
    """Even out the light and stains of a page (dark ink on light paper)."""
    height, width = grey.shape
    cell = 4 if max(height, width) > 1400 else 2
    small = grey[: height - height % cell, : width - width % cell]
    for _ in range(cell // 2):
        small = np.asarray(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    small = np.pad(small, (0, 1), "edge")

    rows = _sample(grey)
    rough = _paper(small, max(48, max(height, width) / 45) / cell)
    ground = np.asarray(cv2.resize(rough[_sampled_rows(height) // cell], None, fx=cell, fy=1), np.uint8)[:, :width]
    guess, tone = _stroke(_darkness(rows, ground), ground)

    paper = _paper(small, max(6 * guess.width, 16) / cell)
    middle = np.median(cv2.resize(paper, (32, 32), interpolation=cv2.INTER_NEAREST)[8:24, 8:24])
    too_dark = (paper < int(max(0.4 * tone, 0.25 * middle))).view(np.uint8)
    off_page = np.asarray(cv2.dilate(too_dark, np.ones((3, 3), np.uint8)), np.uint8)
    paper = np.asarray(cv2.resize(paper * (1 - off_page), None, fx=cell, fy=cell), np.uint8)[:height, :width]
    darkness = _darkness(grey, paper)
    return Contrast(darkness, off_page, cell, _stroke(_sample(darkness), _sample(paper))[0])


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


def _stroke(rows: Grey, paper: Grey) -> tuple[Stroke, int]:
    """The typical stroke that these rows of darkness cross, and the tone of the paper under it.

    Every crossing votes, and a dark one far more than a faint one: so writing outvotes both a few black lines and a
    leaf full of grain or show-through. No row has many more votes than others, though it run along a dotted line.
    """
    darkness, tone = 2 * _FAINTEST, 0
    for _ in range(2):
        runs = runs_of(rows > max(_FAINTEST, 0.45 * darkness))
        peaks, ground = runs.peaks(rows), paper[runs.y, runs.x]
        votes = (peaks * ground.astype(np.float64)) ** 2
        in_row = np.bincount(runs.y, votes, len(rows))
        votes *= np.minimum(1, (np.sort(in_row)[len(rows) * 85 // 100] + 0.02 * in_row.max()) / (in_row[runs.y] + 1))
        darkness, tone = weighted_median(peaks, votes), weighted_median(ground, votes)
    typical = peaks >= 0.7 * darkness
    runs, peaks = runs[typical], peaks[typical]
    if not len(runs):
        return Stroke(0, 1, 0), tone
    lengths = np.sort(runs.length)
    width = float(lengths[len(lengths) // 8 : len(lengths) * 5 // 8 + 1].mean())
    beyond = max(1, round(width / 3))
    outside = rows[runs.y, np.maximum(runs.x - 1 - beyond, 0)]
    return Stroke(darkness, width, 1 - float(np.median(outside / peaks))), tone
