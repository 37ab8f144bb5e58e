"""Look at a page with the two networks: at the whole of it from afar, and closely at chosen places."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink import networks
from whosehand.ink.contrast import Grey
from whosehand.ink.networks import CELL, OTHER, PATCH, PATCH_PITCH, STRIDE, relief

Floats = NDArray[np.float32]

_PIXELS = 330_000  # of a page as the layout network first sees it
_MOST_PIXELS = 1_400_000
_PITCHES = 1.7, 3.0, 11.0  # the least, best and greatest at which it sees text well


@dataclass(frozen=True)
class Overview:
    """What the layout network sees. Each array has a value for every cell of a grid over the page."""

    chances: Floats
    """Of shape (3, rows, columns): the probabilities of other, handwriting and print."""
    pitch: Floats
    """Pixels of the page from one stroke to the next, where there is text."""
    inked: Floats
    """From 0 to 1: how dark the darkest mark is."""
    cell: tuple[float, float]
    """The width and height of a cell, in pixels of the page."""

    @property
    def text(self) -> Floats:
        return 1 - self.chances[OTHER]

    @property
    def typical_pitch(self) -> float:
        """The pitch of most of the text; 0 if there is none."""
        sure = self.text > 0.5
        return float(np.median(self.pitch[sure])) if sure.any() else 0.0


class Viewer:
    """A page (dark ink on light paper) that can be looked at in any size."""

    def __init__(self, grey: Grey) -> None:
        self._levels = [grey]

    def overview(self) -> Overview:
        """See the whole page, and again in a better size if its writing proves very small or very large."""
        pixels = self._levels[0].size
        zoom = min((_PIXELS / pixels) ** 0.5, 0.5)
        first, (least, best, greatest) = self._overview(zoom), _PITCHES
        pitch = first.typical_pitch
        if pitch and least <= pitch * zoom <= greatest:
            return first
        better = min(best / pitch if pitch else 1.0, (_MOST_PIXELS / pixels) ** 0.5, 1)
        return self._overview(better) if pitch or pixels < _PIXELS else first

    def closeups(
        self, centres: NDArray[np.floating], pitches: Floats, *, mirrored: bool = False
    ) -> tuple[Floats, Floats]:
        """Log probabilities of the three kinds and of the four quarter turns, at centres of shape (n, x and y)."""
        patches = np.empty((len(centres), PATCH, PATCH), np.float32)
        for patch, centre, pitch in zip(patches, centres, pitches, strict=True):
            image, reduction = self._level(PATCH_PITCH / pitch)
            step = pitch / PATCH_PITCH / reduction
            back = np.column_stack([step * np.eye(2), centre / reduction - step * PATCH / 2])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cut = cv2.warpAffine(image, back, (PATCH, PATCH), flags=flags, borderMode=cv2.BORDER_REFLECT)
            patch[:] = relief(np.asarray(cut, np.uint8))[:, :: -1 if mirrored else 1]
        scores = networks.run("closeup", patches)
        return _normalised(scores[:, :3].T).T, _normalised(scores[:, 3:].T).T

    def _overview(self, zoom: float) -> Overview:
        height, width = self._levels[0].shape
        rows, columns = (max(1, round(side * zoom / CELL)) for side in (height, width))
        small = relief(np.asarray(cv2.resize(self._level(zoom)[0], (columns * CELL, rows * CELL)), np.uint8))
        padded = np.pad(small, [(0, -side % STRIDE) for side in small.shape])
        scores = networks.run("layout", padded[None])[0, :, :rows, :columns]
        inked = cv2.dilate(small, np.ones((CELL, CELL), np.uint8))[CELL // 2 :: CELL, CELL // 2 :: CELL]
        pitch = np.exp(np.clip(scores[3], 0, 3.5)) / np.float32(zoom)
        chances = np.exp(_normalised(scores[:3]))
        return Overview(chances, pitch, np.maximum(inked, 0, dtype=np.float32), (width / columns, height / rows))

    def _level(self, zoom: float) -> tuple[Grey, int]:
        """The page halved until it is about `zoom` of its size, and how many times smaller it then is."""
        wanted = max(0, int(0.25 - np.log2(zoom)))
        while len(self._levels) <= wanted and min(self._levels[-1].shape) > 1:
            last = self._levels[-1]
            even = last[: len(last) // 2 * 2, : last.shape[1] // 2 * 2]
            self._levels.append(np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)))
        level = min(wanted, len(self._levels) - 1)
        return self._levels[level], 2**level


def _normalised(scores: Floats) -> Floats:
    """Scores as log probabilities along the first axis."""
    scores = scores - scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))
