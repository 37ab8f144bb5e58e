"""From a page's handwriting to its words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.ink.lines import Line, find_lines

# Lengths are in letter heights.
_MARK = 0.55  # a component smaller than this is a dot, accent or comma, and makes no word
_MARK_REACH = 1.0
_NARROWEST_SPACE = 0.4
_WIDEST_GAP = 3.0  # a wider gap says no more about how the writer spaces words
_BANDS = 8  # rows per letter height in which gaps are measured


@dataclass(frozen=True)
class Blot:
    """Some ink pixels: their columns and their rows on the page."""

    x: NDArray[np.intp]
    y: NDArray[np.intp]

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height."""
        return int(self.x.min()), int(self.y.min()), int(np.ptp(self.x)) + 1, int(np.ptp(self.y)) + 1


def join(blots: list[Blot]) -> Blot:
    return Blot(np.concatenate([blot.x for blot in blots]), np.concatenate([blot.y for blot in blots]))


def find_words(ink: NDArray[np.bool_]) -> list[list[Blot]]:
    """Split one column of handwriting (True is ink) into lines, top first, and each into words, leftmost first.

    What counts as a space is taken from the page's own gaps. Detached marks join the nearest word.
    """
    lines = [(line, *_letters_and_marks(line)) for line in find_lines(ink)]
    lines = [(line, letters, marks) for line, letters, marks in lines if letters]
    if not lines:
        return []
    gaps = [_gaps(letters, line.letter_height) for line, letters, _ in lines]
    space = _space(np.concatenate(gaps))
    found = []
    for (line, letters, marks), between in zip(lines, gaps, strict=True):
        cuts = [0, *np.flatnonzero(between > space) + 1, len(letters)]
        words = [join(letters[start:stop]) for start, stop in zip(cuts, cuts[1:], strict=False)]
        found.append(_with_marks(words, marks, line.letter_height))
    return found


def _letters_and_marks(line: Line) -> tuple[list[Blot], list[Blot]]:
    order = np.argsort(line.component, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(line.component[order])) + 1)
    letters: list[Blot] = []
    marks: list[Blot] = []
    for group in groups:
        blot = Blot(line.x[group], line.y[group])
        (marks if max(blot.box[2:]) < _MARK * line.letter_height else letters).append(blot)
    return sorted(letters, key=lambda blot: float(blot.x.mean())), marks


def _gaps(letters: list[Blot], height: float) -> NDArray[np.float64]:
    """For each two neighbours, the distance from all the ink up to the first to all the ink from the second on.

    Height counts half, so that a mark above or below a letter is near it, while slanted words stay apart.
    """
    top = min(letter.y.min() for letter in letters)
    bands = [((letter.y - top) * _BANDS / height).astype(np.intp) for letter in letters]
    count = max(band.max() for band in bands) + 1
    left, right = np.full((len(letters), count), np.inf), np.full((len(letters), count), -np.inf)
    for index, (letter, band) in enumerate(zip(letters, bands, strict=True)):
        np.minimum.at(left[index], band, letter.x / height)
        np.maximum.at(right[index], band, letter.x / height)
    before, after = np.maximum.accumulate(right)[:-1], np.minimum.accumulate(left[::-1])[::-1][1:]
    gaps = np.full(len(letters) - 1, _WIDEST_GAP)
    reach = min(count - 1, int(2 * _WIDEST_GAP * _BANDS))
    after = np.pad(after, ((0, 0), (reach, reach)), constant_values=np.inf)
    for shift in range(-reach, reach + 1):
        across = (after[:, reach + shift : reach + shift + count] - before).min(axis=1).clip(min=0)
        gaps = np.minimum(gaps, np.hypot(across, shift / _BANDS / 2))
    return gaps


def _space(gaps: NDArray[np.float64]) -> float:
    """The width that best parts the gaps into narrow and wide ones (Otsu's criterion)."""
    if len(gaps) < 2:
        return 2 * _NARROWEST_SPACE
    gaps = np.sort(gaps)
    narrow = np.arange(1, len(gaps))
    sums = np.cumsum(gaps)[:-1]
    low, high = sums / narrow, (gaps.sum() - sums) / narrow[::-1]
    best = np.argmax(narrow * narrow[::-1] * (high - low) ** 2)
    return float(np.clip((low[best] + high[best]) / 2, _NARROWEST_SPACE, _WIDEST_GAP / 2))


def _with_marks(words: list[Blot], marks: list[Blot], height: float) -> list[Blot]:
    boxes = np.array([word.box for word in words])
    parts = [[word] for word in words]
    for mark in marks:
        centre = np.array([mark.x.mean(), mark.y.mean()])
        outside = np.maximum(boxes[:, :2] - centre, centre - boxes[:, :2] - boxes[:, 2:]).clip(min=0)
        distance = np.hypot(outside[:, 0], outside[:, 1])
        if distance.min() <= _MARK_REACH * height:
            parts[distance.argmin()].append(mark)
    return [join(blots) for blots in parts]
