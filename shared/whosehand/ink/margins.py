"""Looks closely at a page's margins for notes that are too small or too faint for the look at the whole page."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from whosehand.ink import networks
from whosehand.ink.binarising import strokes_within
from whosehand.ink.contrast import Grey
from whosehand.ink.networks import CELL, OTHER, STRIDE, relief
from whosehand.ink.patches import Patch
from whosehand.ink.views import Floats

Box = tuple[int, int, int, int]

_PITCH = 7.0  # pixels: the margins are seen as large as gives the main writing this size
_SIDE_PIXELS, _END_PIXELS = 520_000, 170_000  # at most, for the two sides, and for the head and the foot
_GAIN = 2.5  # for faint marks
_SURE = 0.7
_NARROWEST = 8  # sizes of the main writing
_COLUMN = 15  # sizes: the narrowest column of text
_NEW = 0.35  # of a note's ink, at least, that the first look missed
_MOST_NOTES = 12


def faint_notes(grey: Grey, ink: NDArray[np.bool_], size: float) -> list[Patch]:
    """Find what may be notes round an upright, positive page, and is not in its `ink` of this `size`."""
    (height, width), (left, top, right, bottom) = grey.shape, _body(ink, size)
    sides = (0, 0, left, height), (right, 0, width - right, height)
    ends = (left, 0, right - left, top), (left, bottom, right - left, height - bottom)
    notes: list[Patch] = []
    for pair, pixels in ((sides, _SIDE_PIXELS), (ends, _END_PIXELS)):
        margins = [box for box in pair if box[2] >= _NARROWEST * size and box[3] >= 3 * size]
        zoom = min(_PITCH / size, (pixels / max(sum(box[2] * box[3] for box in margins), 1)) ** 0.5, 1)
        found = (note for box in margins for note in _notes_in(grey, ink, box, zoom, size))
        notes += islice(found, _MOST_NOTES - len(notes))
    return notes


def _body(ink: NDArray[np.bool_], size: float) -> tuple[int, int, int, int]:
    """Find the left, top, right and bottom of the columns of text, without what sticks out of their sides."""
    step = max(1, round(size / 2))
    sample = ink[::step, ::step]
    across = np.convolve(sample.sum(axis=0), np.ones(5), "full")[2:-2]
    full = np.flatnonzero(across >= 0.25 * np.quantile(across[across > 0], 0.8) if across.any() else [True])
    runs = np.split(full, 1 + np.flatnonzero(np.diff(full) > 3))
    columns = [run for run in runs if len(run) >= min(2 * _COLUMN, max(map(len, runs)))]
    left, right = columns[0][0], columns[-1][-1]
    rows = np.flatnonzero(sample[:, left : right + 1].any(axis=1))
    top, bottom = rows[[0, -1]] if len(rows) else (0, len(sample))
    return int(left * step), int(top * step), int((right + 1) * step), int((bottom + 1) * step)


def _notes_in(grey: Grey, ink: NDArray[np.bool_], margin: Box, zoom: float, size: float) -> Iterator[Patch]:
    x, y, width, height = margin
    part = grey[y : y + height, x : x + width]
    chances, pitches = _look(part, zoom)
    cell = np.divide(part.shape[::-1], chances.shape[::-1])
    sure = cv2.morphologyEx((chances > _SURE).view(np.uint8), cv2.MORPH_OPEN, np.ones((1, 5), np.uint8))
    lines = cv2.dilate(sure, np.ones((2, 3), np.uint8))
    lines[_between_notes(sure)] = 0
    count, labels, stats, _ = cv2.connectedComponentsWithStats(lines, connectivity=4)
    for label in range(1, count):
        left, top, columns, rows, _ = stats[label].tolist()
        if columns * cell[0] < _NARROWEST * size:
            continue
        cells = np.s_[max(top - 2, 0) : top + rows + 2, max(left - 2, 0) : left + columns + 2]
        own = labels[cells] == label
        start = np.round(np.multiply((cells[1].start, cells[0].start), cell) + margin[:2]).astype(int)
        end = start + np.round(own.shape[::-1] * cell).astype(int)
        window = np.s_[start[1] : end[1], start[0] : end[0]]
        if min(start[0], grey.shape[1] - end[0]) < size:  # the scan cuts it off, as it does a facing page
            continue
        pitch = float(np.median(pitches[cells][own]))
        strokes = strokes_within(grey[window], own.astype(np.float32), pitch).view(np.bool_)
        if np.count_nonzero(strokes & ~ink[window]) > _NEW * np.count_nonzero(strokes):
            yield Patch(strokes, *start.tolist())


def _between_notes(sure: MatLike) -> NDArray[np.bool_]:
    """Find the cells of rows that are nearly empty beside a line, two or more deep. A speck there joins no notes."""
    along = cv2.blur(sure.astype(np.float32), (41, 1), borderType=cv2.BORDER_CONSTANT)
    thin = (along < 0.35 * cv2.dilate(along, np.ones((7, 1), np.uint8))).view(np.uint8)
    return np.asarray(cv2.erode(thin, np.ones((2, 1), np.uint8)) > 0)


def _look(part: Grey, zoom: float) -> tuple[Floats, Floats]:
    """Give the probability of text and its pitch, for the cells of a grid, with faint marks made stronger."""
    rows, columns = (max(1, round(side * zoom / CELL)) for side in part.shape)
    while part.shape[1] > 2 * columns * CELL and min(part.shape) > 1:
        part = np.asarray(
            cv2.resize(part[: len(part) // 2 * 2, : part.shape[1] // 2 * 2], None, fx=0.5, fy=0.5), np.uint8
        )
    small = relief(np.asarray(cv2.resize(part, (columns * CELL, rows * CELL)), np.uint8))
    small *= _GAIN / (1 + (_GAIN - 1) * np.abs(small))
    scores = networks.run("layout", np.pad(small, [(0, -side % STRIDE) for side in small.shape])[None])[
        0, :, :rows, :columns
    ]
    chances = np.exp(scores[:3] - scores[:3].max(axis=0))
    return 1 - chances[OTHER] / chances.sum(axis=0), np.exp(np.clip(scores[3], 0, 3.5)) / np.float32(zoom)
