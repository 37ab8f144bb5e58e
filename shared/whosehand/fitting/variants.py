"""Many more hands than there are, made by redrawing real pages: mirrored, slanted, stretched and in another pen."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.fitting.lettering import smooth_noise
from whosehand.methods.strokes.geometry import writing_size

Image = NDArray[np.uint8]
Shape = NDArray[np.float64]
"""A 2 x 2 map from a redrawn page back to its original."""

AS_WRITTEN: Shape = np.eye(2)

_SIZE = 14  # that of all originals


@dataclass(frozen=True)
class Original:
    """The handwriting of a page at one size (255 is full ink), and the x and y of places where it is dense."""

    cover: Image
    places: NDArray[np.intp]

    @classmethod
    def of(cls, ink: NDArray[np.bool_]) -> "Original":
        left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
        cropped = np.pad(ink[top : top + height, left : left + width], 2 * _SIZE).view(np.uint8)
        zoom = _SIZE / writing_size(cropped)
        way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        cover = np.asarray(cv2.resize(cropped * np.uint8(255), None, fx=zoom, fy=zoom, interpolation=way), np.uint8)
        coarse = cv2.resize(cover, None, fx=1 / _SIZE, fy=1 / _SIZE, interpolation=cv2.INTER_AREA).astype(np.float64)
        density = np.asarray(coarse * cv2.blur(coarse, (41, 25), borderType=cv2.BORDER_CONSTANT)).ravel()
        chosen = np.random.default_rng(0).choice(density.size, 64, p=density / density.sum())
        return cls(cover, _SIZE * np.column_stack(np.divmod(chosen, coarse.shape[1])[::-1]))

    def cut(self, centre: NDArray[np.intp], shape: Shape = AS_WRITTEN, extent: tuple[int, int] = (50, 31)) -> Image:
        """Cut out the writing round `centre` in another shape.

        `extent` is the width and height, in sizes of the writing.
        """
        size = _SIZE * np.array(extent)
        matrix = np.column_stack([shape, centre - shape @ size / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(self.cover, matrix, size.tolist(), flags=flags), np.uint8)


def leaning(slant: float, log_stretch: float) -> Shape:
    return np.array([[1, slant], [0, np.exp(log_stretch)]])


def other_hand(rng: np.random.Generator) -> Shape:
    """Choose a change so large that the result counts as another writer's."""
    return np.diag(rng.choice([-1, 1], 2, p=[0.25, 0.75])) @ leaning(rng.normal(0, 0.25), rng.normal(0, 0.2))


def other_day(rng: np.random.Generator) -> Shape:
    """Choose a change of slant and proportion such as one writer shows."""
    return leaning(rng.normal(0, 0.1), rng.normal(0, 0.08))


def hurried(cover: Image, rng: np.random.Generator, much: float) -> Image:
    """Redraw the same letters, less carefully formed."""
    places = np.indices(cover.shape, np.float32)
    y, x = (axis + np.float32(much) * smooth_noise(cover.shape, _SIZE, rng) for axis in places)
    return np.asarray(cv2.remap(cover, x, y, cv2.INTER_LINEAR), np.uint8)


def scored(cover: Image, rng: np.random.Generator) -> Image:
    """Draw long strokes over writing, as clerks do to bracket it, strike it out or cancel a blank."""
    cover, steps = cover.copy(), np.linspace(0, 1, 200)[:, None]
    for _ in range(rng.integers(1, 5)):
        start, end = rng.random((2, 2)) * cover.shape[::-1]
        waves = sum(
            rng.normal(0, 45 / turns, 2) * np.sin(np.pi * turns * steps) for turns in range(1, rng.integers(2, 9))
        )
        line = (start + steps * (end - start) + waves).astype(np.int32)
        cv2.polylines(cover, [line], False, (255,), int(rng.integers(2, 5)), cv2.LINE_AA)
    return cover


def other_pen(cover: Image, rng: np.random.Generator) -> Image:
    """Make a mask (1 is ink) of the writing from a finer, heavier or broad pen, scanned at another resolution."""
    if rng.random() < 0.3:
        nib, angle, breadth = np.zeros((9, 9), np.uint8), rng.uniform(0, np.pi), rng.uniform(0.6, 2.2)
        x, y = round(breadth * np.cos(angle)), round(breadth * np.sin(angle))
        cover = np.asarray(cv2.dilate(cover, cv2.line(nib, (4 - x, 4 - y), (4 + x, 4 + y), (1,))), np.uint8)
    soft = np.asarray(cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.5, 1.3)), np.uint8)
    dark = np.percentile(np.append(soft[::3, ::3][soft[::3, ::3] > 40], 255), 75)
    if (resolution := rng.uniform(0.45, 1.55)) < 1:
        soft = np.asarray(cv2.resize(soft, None, fx=resolution, fy=resolution), np.uint8)
    return (soft > int(dark * rng.uniform(0.22, 0.72))).view(np.uint8)


def same_pen(cover: Image) -> Image:
    return (cover > 127).view(np.uint8)
