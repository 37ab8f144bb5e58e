"""From a page's handwriting to its lines."""

from bisect import bisect
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed

MOST_COMPONENTS = 20_000

_SLOPES = np.tan(np.radians(np.arange(-10, 10.25, 0.5)))
_SAMPLE = 30_000  # pixels, which are enough to place the lines
_REFITS = 4
_STRADDLING = 0.25  # a component with this share of its ink on a second line is cut in two


@dataclass(frozen=True)
class Line:
    """The ink pixels of one line of writing, as arrays of one length, and the height of its letters."""

    x: NDArray[np.intp]
    y: NDArray[np.intp]
    component: NDArray[np.int32]
    depth: NDArray[np.float64]
    """How far each pixel lies below the middle of the line."""
    letter_height: float


def find_lines(ink: NDArray[np.bool_]) -> list[Line]:
    """Split one column of handwriting (True is ink) into lines, top first. Each may slope by up to 10 degrees.

    A component goes whole to the line that most of it lies on, so descenders and detached marks stay with their
    line. Only one that joins two lines is cut. Raises `PageFailed` past `MOST_COMPONENTS`.
    """
    count, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    if count == 1:
        return []
    if count - 1 > MOST_COMPONENTS:
        raise PageFailed(f"The page has over {MOST_COMPONENTS:,} separate marks, too many to find its lines. Crop it.")
    y, x = np.nonzero(ink)
    component = np.asarray(labels[y, x], np.int32)
    heights = stats[:, cv2.CC_STAT_HEIGHT]
    height = float(np.quantile(heights[component], 0.4))

    step = 1 + len(x) // _SAMPLE
    offsets, slopes = _baselines(x[::step], y[::step], height)
    line = _nearest(x, y, offsets, slopes)
    line = _keep_components_whole(line, component, heights[component] > 2 * height)
    depth = y - offsets[line] - slopes[line] * x
    order = np.argsort(line, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(line[order])) + 1)
    return [Line(x[group], y[group], component[group], depth[group], height) for group in groups]


def _baselines(x: NDArray[np.intp], y: NDArray[np.intp], height: float) -> tuple[NDArray[np.float64], ...]:
    """The offset and slope of the straight line through the middle of each line of writing."""
    kernel = cv2.getGaussianKernel(2 * int(height) + 1, 0.25 * height).ravel()

    def profile(slope: float) -> tuple[NDArray[np.float64], float]:
        level = y - slope * x
        top = level.min() - height
        counts = np.bincount((level - top).astype(np.intp), minlength=int(level.max() - top + height) + 2)
        return np.convolve(counts, kernel, mode="same"), top

    slope = max(_SLOPES, key=lambda slope: float(np.square(profile(slope)[0]).sum()))
    density, top = profile(slope)
    peaks = _peaks(density, 1.2 * height)
    offsets, slopes = (peaks + top).astype(np.float64), np.full(len(peaks), slope)

    for _ in range(_REFITS):
        line = _nearest(x, y, offsets, slopes)
        miss = y - offsets[line] - slopes[line] * x
        weight = np.exp(-0.5 * np.square(miss / (0.6 * height))) + 1e-9
        total = np.bincount(line, weight, len(peaks)) + 1e-9
        middle = np.bincount(line, weight * x, len(peaks)) / total
        along = x - middle[line]
        stiffness = total * (3 * height) ** 2  # a short line keeps the page's slope
        moment = np.bincount(line, weight * along * miss, len(peaks))
        tilt = moment / (np.bincount(line, weight * along**2, len(peaks)) + stiffness)
        offsets = offsets + np.bincount(line, weight * miss, len(peaks)) / total - tilt * middle
        slopes = slopes + tilt
    return offsets, slopes


def _peaks(density: NDArray[np.float64], apart: float) -> NDArray[np.intp]:
    """The summits that a valley parts from each higher neighbour. SciPy's `find_peaks` takes a second to import."""
    summits = 1 + np.flatnonzero((density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:]))
    peaks, least = [int(density.argmax())], 0.015 * density.max()
    for summit in summits[np.argsort(-density[summits], kind="stable")].tolist():
        at = bisect(peaks, summit)
        between = [density[min(summit, peak) : max(summit, peak) + 1] for peak in peaks[max(at - 1, 0) : at + 1]]
        depth = max(least, 0.1 * density[summit])
        if all(len(valley) > apart and valley.min() < density[summit] - depth for valley in between):
            peaks.insert(at, summit)
    return np.array(peaks)


def _nearest(
    x: NDArray[np.intp], y: NDArray[np.intp], offsets: NDArray[np.float64], slopes: NDArray[np.float64]
) -> NDArray[np.intp]:
    line, least = np.zeros(len(x), np.intp), np.full(len(x), np.inf)
    for index, (offset, slope) in enumerate(zip(offsets, slopes, strict=True)):
        band = slice(*np.searchsorted(y, _reach(index, offsets, slopes, int(x.max(initial=0)))))
        miss = np.abs(y[band] - offset - slope * x[band])
        line[band][miss < least[band]] = index
        np.minimum(least[band], miss, out=least[band])
    return line


def _reach(index: int, offsets: NDArray[np.float64], slopes: NDArray[np.float64], width: int) -> tuple[float, float]:
    """The rows between a line's neighbours, outside which it is never the nearest."""
    top = offsets[index - 1] + min(0, slopes[index - 1] * width) if index else -np.inf
    bottom = offsets[index + 1] + max(0, slopes[index + 1] * width) if index + 1 < len(offsets) else np.inf
    return top, bottom


def _keep_components_whole(
    line: NDArray[np.intp], component: NDArray[np.int32], tall: NDArray[np.bool_]
) -> NDArray[np.intp]:
    lines = line.max() + 1
    parts, part, sizes = np.unique(component * lines + line, return_inverse=True, return_counts=True)
    areas = np.bincount(component)
    home = np.zeros(len(areas), np.intp)
    order = np.argsort(sizes, kind="stable")
    home[parts[order] // lines] = parts[order] % lines  # the largest part is written last
    return np.where(tall & (sizes[part] >= _STRADDLING * areas[component]), line, home[component])
