"""Whole synthetic pages. The same arguments always give the same page."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.synthetic.prose import endless_words
from whosehand.synthetic.styles import Hand, hand_of, on_the_day
from whosehand.synthetic.trajectories import Pen

_MARGIN = 3.0  # x-heights
_FINE = 2  # Strokes are drawn this many times too large, and reduced.
_NEW_LINE = "\n"


@dataclass(frozen=True)
class WrittenPage:
    """A page (uint8, dark ink on light paper), and the text and box (x, y, width, height) of each of its words."""

    grey: NDArray[np.uint8]
    words: tuple[tuple[str, tuple[int, int, int, int]], ...]


@dataclass(frozen=True)
class _Placed:
    text: str
    points: NDArray[np.float64]
    breaks: NDArray[np.intp]


def write_page(
    writer: int, seed: int, *, lines: int = 8, width: int = 1000, text: str | None = None, size: float = 1.0
) -> NDArray[np.uint8]:
    """Page number `seed` by writer number `writer`: uint8 of shape (height, `width`), dark ink on light paper.

    It holds `lines` lines of random words or, if given, all of `text` and no more, wrapped and broken at its newlines.
    At `size` 1 small letters are about 16 pixels high, as in a scan at 150 dpi. The height follows from the lines.
    """
    return write_words(writer, seed, lines=lines, width=width, text=text, size=size).grey


def write_words(
    writer: int, seed: int, *, lines: int = 8, width: int = 1000, text: str | None = None, size: float = 1.0
) -> WrittenPage:
    """The page of `write_page`, with its words in reading order."""
    rng = np.random.default_rng([3, writer, seed])
    hand = on_the_day(hand_of(writer), rng)
    unit = hand.x_height * size
    if text is None:
        placed, depth = _lay_out(endless_words(rng), hand, width / unit, lines, rng)
    else:
        words = [word for line in text.splitlines() for word in (_NEW_LINE, *line.split())][1:]
        placed, depth = _lay_out(words, hand, width / unit, None, rng)
    shape = round(depth * unit), width
    cover = _draw(placed, hand, unit, shape)
    density = _mottle(shape, 2 * unit, rng.uniform(170, 215), 14, rng)
    clear = cv2.bitwise_not(cv2.multiply(cover, density, scale=1 / 255))
    grey = cv2.multiply(_paper(shape, rng), clear, scale=1 / 255)
    boxes = tuple((word.text, _box(word.points * unit, hand.pen * unit, shape)) for word in placed)
    return WrittenPage(np.asarray(grey, np.uint8), boxes)


def blank_page(seed: int, *, height: int = 600, width: int = 1000) -> NDArray[np.uint8]:
    """Paper with nothing on it: uint8 of shape (`height`, `width`)."""
    return _paper((height, width), np.random.default_rng([4, seed]))


def _lay_out(
    words: Iterable[str], hand: Hand, width: float, lines: int | None, rng: np.random.Generator
) -> tuple[list[_Placed], float]:
    """Put words on lines. Returns them and the height of the page, all in x-heights with y downwards."""
    pen = Pen(hand, rng)
    placed = []
    top = _MARGIN + hand.ascender
    line, x, slope = 0, _MARGIN, rng.normal(0, 0.004)
    for word in words:
        if word == _NEW_LINE:
            line, x = line + 1, _MARGIN
            continue
        points, breaks = pen.write(word)
        points[:, 0] -= points[:, 0].min()
        length = points[:, 0].max()
        if x + length > width - _MARGIN / 2 and x > _MARGIN:
            line, x, slope = line + 1, _MARGIN + rng.uniform(-0.4, 0), rng.normal(0, 0.004)
        if lines is not None and line >= lines:
            line = max(lines - 1, 0)
            break
        points[:, 0] += x
        baseline = top + line * hand.line_pitch + rng.normal(0, 1.5 * hand.unsteadiness)
        points[:, 1] = baseline - points[:, 1] + np.clip(slope * points[:, 0], -0.5, 0.5)
        placed.append(_Placed(word, points, breaks))
        x += length + hand.word_gap * rng.uniform(0.8, 1.2)
    return placed, top + line * hand.line_pitch + hand.descender + _MARGIN - 1


def _draw(placed: list[_Placed], hand: Hand, unit: float, shape: tuple[int, int]) -> NDArray[np.uint8]:
    """How much of each pixel the ink covers, from 0 to 255."""
    fine = np.zeros((shape[0] * _FINE, shape[1] * _FINE), np.uint8)
    for word in placed:
        sixteenths = np.rint(word.points * (unit * _FINE * 16)).astype(np.int32)
        cv2.polylines(fine, np.split(sixteenths, word.breaks), False, (255,), 1, cv2.LINE_8, 4)
    inked = cv2.dilate(fine, _tip(hand, unit * _FINE))
    cover = cv2.resize(inked, shape[::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(cover, (3, 3), 0.55), np.uint8)


def _tip(hand: Hand, unit: float) -> NDArray[np.uint8]:
    """The mark of the pen at rest: an ellipse."""
    broad = max(1.5, hand.pen * unit / 2 / hand.nib**0.5)
    narrow = max(1.1, broad * hand.nib)
    y, x = np.mgrid[-int(broad) : int(broad) + 1, -int(broad) : int(broad) + 1]
    cos, sin = np.cos(np.radians(hand.nib_angle)), np.sin(np.radians(hand.nib_angle))
    return (((x * cos - y * sin) / broad) ** 2 + ((x * sin + y * cos) / narrow) ** 2 <= 1).astype(np.uint8)


def _paper(shape: tuple[int, int], rng: np.random.Generator) -> NDArray[np.uint8]:
    return _mottle(shape, 120, rng.uniform(225, 245), 1.5, rng)


def _mottle(
    shape: tuple[int, int], grain: float, mean: float, spread: float, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """Grey that wanders around `mean`, in patches about `grain` pixels across."""
    coarse = rng.normal(mean, spread, (int(shape[0] / grain) + 2, int(shape[1] / grain) + 2))
    return np.asarray(cv2.resize(np.clip(coarse, 0, 255).astype(np.uint8), shape[::-1]), np.uint8)


def _box(points: NDArray[np.float64], pen: float, shape: tuple[int, int]) -> tuple[int, int, int, int]:
    corner = np.array(shape[::-1])
    left, top = np.clip(points.min(axis=0) - pen - 1, 0, corner - 1).astype(int).tolist()
    right, bottom = np.clip(points.max(axis=0) + pen + 3, 1, corner).astype(int).tolist()
    return left, top, right - left, bottom - top
