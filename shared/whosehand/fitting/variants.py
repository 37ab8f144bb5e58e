"""Many more hands than there are, made by redrawing real pages: mirrored, slanted, stretched and in another pen."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.contrast import contrast_of
from whosehand.ink.handwriting import find_ink
from whosehand.methods.strokes.geometry import pitch

Image = NDArray[np.uint8]

_PITCH = 19  # that of ordinary writing at 300 dpi
_SIZE = np.array([1152, 576])


@dataclass(frozen=True)
class Original:
    """The handwriting of a page (255 is full ink), its pitch, and the x and y of places where it is dense."""

    darkness: Image
    pitch: float
    places: NDArray[np.intp]

    @classmethod
    def of(cls, grey: Image, rng: np.random.Generator) -> "Original":
        ink, contrast = find_ink(grey).view(np.uint8), contrast_of(grey)
        darkness = cv2.convertScaleAbs(contrast.darkness, alpha=255 / contrast.stroke.darkness)
        coarse = cv2.resize(ink * np.uint8(255), None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
        density = np.asarray(cv2.blur(coarse, (61, 31), borderType=cv2.BORDER_CONSTANT), np.float64).ravel() ** 4
        y, x = np.divmod(rng.choice(density.size, 256, p=density / density.sum()), coarse.shape[1])
        near_ink = cv2.dilate(ink, np.ones((3, 3), np.uint8))
        return cls(np.asarray(darkness * near_ink, np.uint8), pitch(ink), 16 * np.column_stack([x, y]))


def variant(original: Original, rng: np.random.Generator) -> Image:
    """A few lines of the original as a mask (1 is ink), in a new hand and at a new resolution."""
    ink = _redraw(original, rng)
    while ink.mean() < 0.01:  # a faint line did not survive the scan
        ink = _redraw(original, rng)
    return ink


def _redraw(original: Original, rng: np.random.Generator) -> Image:
    mirror = np.diag(rng.choice([-1, 1], 2, p=[0.3, 0.7]))[:: rng.choice([-1, 1], p=[0.1, 0.9])]
    slant, stretch, zoom = rng.uniform(-1, 1, 3) * [0.5, 0.3, 0.25]
    stretch += rng.choice([0, -0.5, 0.5], p=[0.6, 0.2, 0.2])  # towards a tall book hand, or a flat script
    backward = mirror @ [[1, slant], [0, np.exp(stretch)]] * np.exp(zoom) * original.pitch / _PITCH
    matrix = np.column_stack([backward, rng.choice(original.places) - backward @ _SIZE / 2])
    drawn = cv2.warpAffine(original.darkness, matrix, _SIZE.tolist(), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    resolution = 1 if rng.random() < 0.4 else rng.uniform(0.35, 1)
    written = cv2.GaussianBlur(cv2.dilate(drawn, _nib(rng)), (5, 5), max(rng.uniform(0.3, 1.1), 0.35 / resolution))
    scanned = np.asarray(cv2.resize(written, None, fx=resolution, fy=resolution))
    return (scanned > 255 * rng.uniform(0.2, 0.55) * (0.75 + 0.25 * resolution)).view(np.uint8)


def _nib(rng: np.random.Generator) -> Image:
    """Fine or thick; round, or broad and held at an angle."""
    edge, angle = np.zeros((17, 17), np.uint8), rng.uniform(0, np.pi)
    breadth = rng.uniform(1, 5) * (rng.random() < 0.4)
    x, y = round(breadth * np.cos(angle)), round(breadth * np.sin(angle))
    cv2.line(edge, (8 - x, 8 - y), (8 + x, 8 + y), 1)
    width = int(rng.choice([1, 2, 3, 4, 5, 6], p=[0.2, 0.25, 0.2, 0.15, 0.1, 0.1]))
    tip = cv2.getStructuringElement(cv2.MORPH_ELLIPSE if width > 3 else cv2.MORPH_RECT, (width, width))
    return np.asarray(cv2.dilate(edge, tip), np.uint8)
