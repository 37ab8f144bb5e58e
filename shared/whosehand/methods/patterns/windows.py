"""Dividing one component into windows (section 3.1 of the paper). Corners are (x, y) in the component's box."""

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.methods.patterns.components import outlines

_BLUR = 0.35  # in cells: just enough that a thin stroke cannot fall between two of them


def slide(ink: NDArray[np.bool_], size: int) -> NDArray[np.float32]:
    """The paper's Figure 1: in each row of windows from the top, every window slides right to the first free ink."""
    corners = []
    for top in range(0, len(ink), size):
        free = 0
        for column in np.flatnonzero(ink[top : top + size].any(axis=0)).tolist():
            if column >= free:
                corners.append((column, top))
                free = column + size
    return np.array(corners, dtype=np.float32)


def follow(ink: NDArray[np.bool_], size: float, spacing: float) -> NDArray[np.float32]:
    """Windows centred on the edge of the stroke, one for every `spacing` pixels of the way round; none on a speck."""
    edge = outlines(ink)
    centres = edge[np.arange(spacing / 2, len(edge) - 0.5, spacing).astype(np.intp)]
    return (centres + (1 - size) / 2).astype(np.float32)


def cut(ink: NDArray[np.bool_], corners: NDArray[np.float32], size: float, cells: int) -> NDArray[np.uint8]:
    """What each window holds, of shape (windows, cells * cells), from 0 for paper to 255 for ink."""
    if not len(corners):
        return np.empty((0, cells * cells), dtype=np.uint8)
    cell = size / cells
    image: cv2.typing.MatLike = ink.astype(np.uint8) * np.uint8(255)
    margin = 0
    if cell > 1:
        margin = int(np.ceil(3 * _BLUR * cell))
        image = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
        image = cv2.GaussianBlur(image, (2 * margin + 1,) * 2, _BLUR * cell, borderType=cv2.BORDER_CONSTANT)
    centres = ((np.arange(cells) + 0.5) * cell - 0.5 + margin).astype(np.float32)
    rows, columns = np.divmod(np.arange(cells * cells), cells)
    xs, ys = corners[:, :1] + centres[columns], corners[:, 1:] + centres[rows]
    return np.asarray(cv2.remap(image, xs, ys, cv2.INTER_LINEAR), dtype=np.uint8)
