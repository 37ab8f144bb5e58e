"""Real pages with two lines of another page pasted in, so that neither a seam nor the tone shows where."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from whosehand.ink.contrast import as_positive, contrast_of
from whosehand.ink.handwriting import find_handwriting
from whosehand.methods.strokes.geometry import skew, writing_size

PLACES = "above", "below", "beside"
SCALE = 0.8


class Sheet:
    """An upright page, with its handwriting, the box round that, and its size."""

    def __init__(self, grey):
        found = find_handwriting(grey)
        self.grey, self.ink = found.turn.upright(as_positive(grey)), found.upright.view(np.uint8)
        self.box, self.size = cv2.boundingRect(self.ink), writing_size(self.ink)
        self.is_bilevel = np.isin(self.grey[::7, ::7], (0, 255)).mean() > 0.99

    def contrast(self):
        return contrast_of(self.grey, self.size, cv2.dilate(self.ink, np.ones((9, 9), np.uint8))[::4, ::4] > 0)

    def lines(self, count=2):
        """Cut out the fullest lines that follow each other in a column, as darkness: 1 is this page's typical stroke.

        Gives None if what was cut has not the shape of so many lines.
        """
        _, labels = cv2.connectedComponents(self.ink)
        y, x = np.nonzero(self.ink)
        blot, level = labels[y, x], y - np.tan(skew(np.column_stack([x, y])[::50] / self.size)) * x
        level -= level.min()
        profile = gaussian_filter1d(np.bincount(level.astype(int)).astype(float), 0.6 * self.size)
        peaks, _ = find_peaks(np.pad(profile, 1), distance=2.5 * self.size, prominence=profile.max() / 8)
        middles = np.bincount(blot, level) / np.maximum(np.bincount(blot), 1)
        line = np.abs(middles[:, None] - peaks).argmin(axis=1)[blot]
        first = np.convolve(np.bincount(line), np.ones(count), "valid").argmax()
        line = np.where(np.abs(level - peaks[line]) < 4 * self.size, line, -1)
        chosen, mask = (first <= line) & (line < first + count), np.zeros_like(self.ink)
        mask[y[chosen], x[chosen]] = 1
        inked = np.flatnonzero(mask.any(axis=0))
        column = max(np.split(inked, 1 + np.flatnonzero(np.diff(inked) > 6 * self.size)), key=len)
        mask[:, : column[0]] = mask[:, column[-1] + 1 :] = 0
        left, top, width, height = cv2.boundingRect(mask)
        if width < 30 * self.size or height > 9 * count * self.size:
            return None
        contrast = self.contrast()
        darkness = contrast.darkness * cv2.dilate(mask, np.ones((5, 5), np.uint8)) / contrast.stroke.darkness
        return darkness[top : top + height, left : left + width].astype(np.float32)


def paste(host, note, zoom, place, rng):
    """Write a note from `Sheet.lines` on the host's own paper, in its ink, no further off than its own lines are.

    The page is cut open at the edge of its writing to make room. Returns it, and the note's box.
    """
    note = cv2.resize(note, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    (x, y, width, height), grey, is_beside = host.box, host.grey, place == "beside"
    gap = round(host.size * (rng.uniform(2, 5) if is_beside else rng.uniform(0.3, 2)))
    is_before = rng.random() < 0.5 if is_beside else place == "above"
    if is_beside:
        note = note[:, : max(width // 2, round(45 * host.size))]
        grey, note, (y, x, height, width) = grey.T, note.T, host.box
    note = note[:, : grey.shape[1]]
    cut = y if is_before else y + height
    strip = _paper_at(grey, min(cut, len(grey) - 1), len(note) + gap, host, rng)
    left = min(x + round(rng.random() * max(width - note.shape[1], 0)), grey.shape[1] - note.shape[1])
    top = 0 if is_before else gap
    shade = 1 - np.clip(note * host.contrast().stroke.darkness / 255, 0, 1)
    strip[top : top + len(note), left : left + note.shape[1]] *= shade.round() if host.is_bilevel else shade
    page = np.vstack([grey[:cut], np.clip(strip, 0, 255).astype(np.uint8), grey[cut:]])
    across, down, wide, high = cv2.boundingRect((note > 0.4).astype(np.uint8))
    x, y = left + across, cut + top + down
    return (np.ascontiguousarray(page.T), (y, x, high, wide)) if is_beside else (page, (x, y, wide, high))


def _paper_at(grey, row, rows, host, rng):
    """Make more of the paper that lies along one row, with its tone and as much grain."""
    reach = round(3 * host.size)
    band = grey[max(row - reach, 0) : row + reach].astype(np.float32)
    tone = gaussian_filter1d(np.median(band, axis=0), reach / 2)
    if host.is_bilevel:
        return np.full((rows, len(tone)), 255, np.float32)
    grain = 1.5 * np.median(np.abs(np.diff(band, axis=1)))
    return (tone + grain * rng.standard_normal((rows, len(tone)))).astype(np.float32)


def overlap(one, other):
    """The intersection of two boxes over their union."""
    shared = np.prod(
        [max(min(one[i] + one[i + 2], other[i] + other[i + 2]) - max(one[i], other[i]), 0) for i in (0, 1)]
    )
    return float(shared / (one[2] * one[3] + other[2] * other[3] - shared))
