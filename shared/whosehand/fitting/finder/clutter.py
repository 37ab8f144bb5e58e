"""Synthetic marks that are not writing: leaf edges, mould, ruling, stamps, rulers and patterns."""

import numpy as np
from numpy.typing import NDArray

from whosehand.fitting.lettering import smooth_noise
from whosehand.synthetic import damage

Grey = NDArray[np.uint8]
Shade = NDArray[np.float32]
"""The share of the light that a mark takes away, from 0 to 1."""

_FURNITURE = damage.ruler, damage.colour_chart, damage.stamp, damage.stamp, damage.stamp, damage.stains


def cluttered_leaf(rng: np.random.Generator) -> Grey:
    """A leaf without any writing."""
    grey = np.full((500, 1100), rng.integers(170, 250), np.uint8)
    for index in rng.choice(len(_FURNITURE), 3, replace=False):
        grey = _FURNITURE[index](grey, rng)
    for mark in (leaf_edges, mould, ruling):
        if rng.random() < 0.5:
            grey = (grey * (1 - mark(grey.shape, 12, rng))).astype(np.uint8)
    return damage.black_border(grey, rng) if rng.random() < 0.5 else grey


def leaf_edges(shape: tuple[int, ...], pitch: float, rng: np.random.Generator) -> Shade:
    """A band of wavering lines, like the edges of the other leaves of a volume."""
    y, x = np.indices(shape, np.float32)
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.05)
    across = (x - rng.uniform(0, shape[1])) * np.cos(angle) + (y - rng.uniform(0, shape[0])) * np.sin(angle)
    across += pitch * (
        0.8 * smooth_noise(shape, 25 * pitch, rng) + rng.uniform(0, 0.2) * smooth_noise(shape, pitch, rng)
    )
    steps = np.arange(0, rng.uniform(2, 14) * pitch, pitch * rng.uniform(0.15, 0.5))
    lines = np.interp(across, steps, rng.random(len(steps)) ** 2, left=0, right=0)
    broken = np.clip(1 + 0.5 * smooth_noise(shape, 3 * pitch, rng), 0, 1.2)
    return (lines * broken * rng.uniform(0.3, 0.8)).astype(np.float32)


def mould(shape: tuple[int, ...], pitch: float, rng: np.random.Generator) -> Shade:
    """Patches of spots, from fine speckle to blotches."""
    grain = max(1, pitch * np.exp(rng.uniform(-1.5, 1)))
    spots = smooth_noise(shape, grain, rng) + 0.5 * smooth_noise(shape, max(1, grain / 3), rng)
    spots += rng.uniform(0, 1.2) * smooth_noise(shape, 12 * pitch, rng) - rng.uniform(1, 2.5)
    return (np.clip(spots * rng.uniform(0.5, 3), 0, 1) * rng.uniform(0.15, 0.7)).astype(np.float32)


def ruling(shape: tuple[int, ...], pitch: float, rng: np.random.Generator) -> Shade:
    """Ruled, squared or dotted lines."""
    y, x = np.indices(shape, np.float32)
    tilt, width, dash = rng.normal(0, 0.02), pitch * rng.uniform(0.06, 0.3), pitch * rng.uniform(0.4, 1.5)
    dotted, shade = rng.random() < 0.3, np.zeros(shape, np.float32)
    for along, across in ((x, y + tilt * x), (y, x - tilt * y))[: rng.integers(1, 3)]:
        step = pitch * np.exp(rng.uniform(1, 3.2))
        line = np.clip(0.5 + width / 2 - np.abs((across + rng.uniform(0, step)) % step - step / 2), 0, min(width, 1))
        shade = np.maximum(shade, line * (along % dash < 0.6 * dash) if dotted else line)
    return (shade * rng.uniform(0.2, 0.9)).astype(np.float32)
