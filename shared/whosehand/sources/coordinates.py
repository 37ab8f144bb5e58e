"""Makes regions from the numbers that lists, XML files and manifests give."""

import math
import re
from collections.abc import Sequence

from whosehand.errors import PageFailed
from whosehand.records.entries import Region

Size = tuple[float, float]
Outline = tuple[tuple[float, float], ...]

_MAX_POINTS = 100_000
_SLIGHT_SKEW = 5  # degrees


def numbers(text: str) -> list[float]:
    """Read the numbers in a text, parted by commas or spaces."""
    try:
        values = [float(part) for part in re.findall(r"[^\s,()]+", text)]
    except ValueError:
        values = [math.nan]
    if not all(abs(value) < 1e9 for value in values):
        raise PageFailed(f"Its coordinates {text[:40]!r} are not numbers.")
    return values


def outline(text: str) -> Outline:
    """Read the points of `x,y x,y`, `x y x y` or `x,y,x,y`."""
    values = numbers(text)
    if len(values) % 2:
        raise PageFailed(f"Its points {text[:40]!r} do not come in pairs.")
    if len(values) > 2 * _MAX_POINTS:
        raise PageFailed(f"Its outline has more than the limit of {_MAX_POINTS:,} points.")
    return tuple(zip(values[::2], values[1::2], strict=True))


def bounds(points: Outline) -> list[float]:
    """Give the x, y, width and height of the box around some points."""
    if not points:
        raise PageFailed("It has no coordinates.")
    xs, ys = zip(*points, strict=True)
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def hull(points: Outline) -> Outline:
    """Find the smallest convex outline around some points."""
    import cv2
    import numpy as np

    return tuple(points[int(at)] for at in cv2.convexHull(np.array(points, np.float32), returnPoints=False).ravel())


def rotation(degrees: float) -> float:
    """Bring a stated clockwise turn into 0 to 360. Slight skew is dropped: resampling would only blur the strokes."""
    square = 90 * round(degrees / 90)
    return (square if abs(degrees - square) <= _SLIGHT_SKEW else degrees) % 360


def region(box: Sequence[float], page: Size | None = None, points: Outline = (), turn: float = 0) -> Region:
    """Make a region of the part of x, y, width and height that lies on a page of the size `page`."""
    if len(box) != 4:
        raise PageFailed("Its box is not four numbers: x, y, width and height.")
    page_width, page_height = page or (None, None)
    left, top = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[0] + box[2], page_width or math.inf), min(box[1] + box[3], page_height or math.inf)
    if right <= left or bottom <= top:
        raise PageFailed("Its box is empty or lies outside the page.")
    return Region(
        x=left,
        y=top,
        width=right - left,
        height=bottom - top,
        page_width=page_width,
        page_height=page_height,
        outline=points if len(points) > 2 else (),
        rotation=rotation(turn),
    )
