"""From a page's handwriting to its words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.ink.lines import Line, find_lines

# Lengths are in letter heights.
_MARK = 0.55  # a component smaller than this is a dot, accent or comma, and makes no word
_CORE = 0.25  # unless it lies this near the middle of the line, as part of a broken letter
_SPECK = 0.2
_MARK_REACH = 1.0
_NARROWEST_SPACE = 0.25
_WIDEST_GAP = 3.0  # a wider gap says no more about how the writer spaces words
_LONG_WORD = 5.0  # a longer one is split at a gap that is not quite a space
_LONGEST_MEAN_WORD = 16.0  # with its space
_UPRIGHT = 0.7
_BANDS = 8  # rows per letter height in which gaps are measured


@dataclass(frozen=True)
class Piece:
    """Some ink pixels: their columns and their rows on the page."""

    x: NDArray[np.intp]
    y: NDArray[np.intp]

    @property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height."""
        return int(self.x.min()), int(self.y.min()), int(np.ptp(self.x)) + 1, int(np.ptp(self.y)) + 1


def join(pieces: list[Piece]) -> Piece:
    return Piece(np.concatenate([piece.x for piece in pieces]), np.concatenate([piece.y for piece in pieces]))


def find_words(ink: NDArray[np.bool_]) -> list[list[Piece]]:
    """Split one column of handwriting (True is ink) into lines, top first, and each into words, leftmost first.

    What counts as a space is taken from the page's own gaps. Detached marks join the nearest word.
    """
    lines = [(line, *_letters_and_marks(line)) for line in find_lines(ink)]
    lines = [(line, letters, marks) for line, letters, marks in lines if letters]
    if not lines:
        return []
    gaps = [_gaps(letters, line.letter_height) for line, letters, _ in lines]
    length = sum(np.ptp(line.x) / line.letter_height for line, _, _ in lines)
    space = _space(np.concatenate(gaps), length / _LONGEST_MEAN_WORD - len(lines))
    found = []
    for (line, letters, marks), between in zip(lines, gaps, strict=True):
        words = _words(letters, between, space, line.letter_height)
        found.append(_with_marks(words, marks, line.letter_height))
    return found


def _letters_and_marks(line: Line) -> tuple[list[Piece], list[Piece]]:
    order = np.argsort(line.component, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(line.component[order])) + 1)
    letters: list[Piece] = []
    marks: list[Piece] = []
    for group in groups:
        piece = Piece(line.x[group], line.y[group])
        width, height = (side / line.letter_height for side in piece.box[2:])
        central = abs(line.depth[group].mean()) < _CORE * line.letter_height
        if width > _LONG_WORD / 2 and height < _SPECK:
            continue  # what is left of an underline
        (marks if max(width, height) < (_SPECK if central else _MARK) else letters).append(piece)
    return sorted(letters, key=lambda piece: float(piece.x.mean())), marks


def _gaps(letters: list[Piece], height: float) -> NDArray[np.float64]:
    """For each two neighbours, the distance from all the ink up to the first to all the ink from the second on.

    Height counts less, so that a mark above or below a letter is near it, while slanted words stay apart.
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
    reach = min(count - 1, int(_WIDEST_GAP / _UPRIGHT * _BANDS))
    after = np.pad(after, ((0, 0), (reach, reach)), constant_values=np.inf)
    for shift in range(-reach, reach + 1):
        across = (after[:, reach + shift : reach + shift + count] - before).min(axis=1).clip(min=0)
        gaps = np.minimum(gaps, np.hypot(across, _UPRIGHT * shift / _BANDS))
    return gaps


def _space(gaps: NDArray[np.float64], fewest: float) -> float:
    """The width that best parts the gaps into narrow and wide ones (Otsu's criterion), which are the spaces.

    If that gives fewer spaces than `fewest`, they were gaps before marks in the margin, and the rest are parted again.
    """
    if len(gaps) < 2:
        return _WIDEST_GAP / 4
    gaps = np.sort(gaps)
    narrow = np.arange(1, len(gaps))
    sums = np.cumsum(gaps)[:-1]
    low, high = sums / narrow, (gaps.sum() - sums) / narrow[::-1]
    best = np.argmax(narrow * narrow[::-1] * (high - low) ** 2)
    if narrow[::-1][best] < fewest and (space := _space(gaps[: best + 1], 0)) < gaps[best]:
        return space
    return float(np.clip((low[best] + high[best]) / 2, _NARROWEST_SPACE, _WIDEST_GAP / 2))


def _words(letters: list[Piece], gaps: NDArray[np.float64], space: float, height: float) -> list[Piece]:
    words, pending = [], [(0, len(letters))]
    while pending:
        start, stop = pending.pop()
        inner = gaps[start : stop - 1]
        long = letters[stop - 1].x.max() - letters[start].x.min() > _LONG_WORD * height
        if inner.max(initial=0) > (0.7 * space if long else space):
            cut = start + int(inner.argmax()) + 1
            pending += [(cut, stop), (start, cut)]
        else:
            words.append(join(letters[start:stop]))
    return words


def _with_marks(words: list[Piece], marks: list[Piece], height: float) -> list[Piece]:
    boxes = np.array([word.box for word in words])
    parts = [[word] for word in words]
    for mark in marks:
        centre = np.array([mark.x.mean(), mark.y.mean()])
        outside = np.maximum(boxes[:, :2] - centre, centre - boxes[:, :2] - boxes[:, 2:]).clip(min=0)
        distance = np.hypot(outside[:, 0], outside[:, 1])
        if distance.min() <= _MARK_REACH * height:
            parts[distance.argmin()].append(mark)
    return [join(pieces) for pieces in parts]
