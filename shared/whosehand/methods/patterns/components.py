"""The connected components of the ink, what they say about the size of the writing, and their form in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.blots import blots_of
from whosehand.methods.protocol import Arrays

MOST_COMPONENTS = 3000
MOST_PIXELS = 30_000_000
"""In all the components' boxes together. The boxes of hatching overlap, and can cover a page many times."""

_LONGEST = 32_000  # no word is so long, and OpenCV resamples nothing much longer
_WINDOW_PER_SIZE = 2.4
_WINDOW_LIMITS = (5.0, 200.0)


@dataclass(frozen=True)
class Component:
    """The top left corner of a component's box on the page, and its own ink (True) within that box."""

    x: int
    y: int
    ink: NDArray[np.bool_]


def spread(count: int, most: int) -> NDArray[np.intp]:
    """The indices of `count` things, thinned evenly to at most `most`."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def find_components(ink: NDArray[np.bool_]) -> list[Component]:
    """The 8-connected components from the top of the page down; of a dense page, an even sample of them."""
    blots = blots_of(ink.astype(np.uint8))
    x, y, width, height = blots.left, blots.top, blots.width, blots.height
    labels = np.zeros(ink.shape, dtype=np.int32)
    labels[blots.runs.pixels()] = np.repeat(blots.owner + 1, blots.runs.length)
    order = np.lexsort((blots.area, height, width, x, y))
    order = order[np.maximum(width, height)[order] <= _LONGEST]
    order = order[spread(len(order), MOST_COMPONENTS)]
    pixels = width * height
    while len(order) > 1 and pixels[order].sum() > MOST_PIXELS:
        order = order[::2]
    return [
        Component(int(x[i]), int(y[i]), labels[y[i] : y[i] + height[i], x[i] : x[i] + width[i]] == i + 1) for i in order
    ]


def outlines(ink: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The (x, y) of the pixels along the outer and inner edges of one component, in the order of a walk round each."""
    contours, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return np.concatenate(contours, dtype=np.int32)[:, 0]


def choose_window(components: Sequence[Component], outline: int) -> float:
    """A window size that grows in step with the writing, given the length of all its outlines.

    It is a multiple of the geometric mean of two measures whose errors are unrelated: the height of the components,
    which changes with the text, and the width of the stroke, which changes with the pen. Heights are averaged over
    the ink, less the lowest and the tallest tenth, so that neither dots nor flourishes count.
    """
    heights, areas = np.array(sorted((len(each.ink), np.count_nonzero(each.ink)) for each in components)).T
    shares = np.diff(np.clip(np.cumsum(areas) / areas.sum(), 0.1, 0.9), prepend=0.1)
    height = np.exp(np.average(np.log(heights), weights=shares))
    stroke_width = 2 * areas.sum() / outline
    return float(np.clip(_WINDOW_PER_SIZE * np.sqrt(height * stroke_width), *_WINDOW_LIMITS))


def pack(components: Sequence[Component]) -> Arrays:
    """One or more components as `boxes` (x, y, width, height) and the `bits` of their ink, end to end."""
    return {
        "boxes": np.array([(each.x, each.y, *each.ink.shape[::-1]) for each in components], dtype=np.int32),
        "bits": np.packbits(np.concatenate([each.ink.ravel() for each in components])),
    }


def unpack(batch: Arrays) -> list[Component]:
    """The components that `pack` was given."""
    boxes = batch["boxes"]
    *inks, _padding = np.split(np.unpackbits(batch["bits"]).view(np.bool_), np.cumsum(boxes[:, 2] * boxes[:, 3]))
    return [
        Component(x, y, ink.reshape(height, width))
        for (x, y, width, height), ink in zip(boxes.tolist(), inks, strict=True)
    ]
