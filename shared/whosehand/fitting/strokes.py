"""Refit the model that ships with `strokes`: `python -m whosehand.fitting.strokes DATA`.

Only the `copiste` set in DATA is read (BAnQ, Copiste d'un jour, CC BY 4.0), and not its writers' names.
Refit the calibration afterwards.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from whosehand.fitting.variants import Image, Original, variant
from whosehand.matching.profiles import Vectors
from whosehand.matching.whitening import principal_axes, unit
from whosehand.methods.strokes import gradients
from whosehand.methods.strokes.geometry import standardise
from whosehand.methods.strokes.model import FILE, Model
from whosehand.methods.strokes.pooling import Codebook, temper
from whosehand.methods.strokes.texture import REACH, texture

_CENTRES = 64
_CODE_LENGTH = 36
_VECTOR_LENGTH = 1536
_WHITENING = 1.4  # past 1, which is plain whitening: the rare ways in which hands differ tell them apart best
_FERNS = 16
_PROBES = 8
_BACKGROUND = 64
_VARIANTS = 5000


def fit(originals: Sequence[Original], variants: int, rng: np.random.Generator) -> Model:
    """Fit every part on that many variants of the originals."""
    sources = [originals[index % len(originals)] for index in range(variants)]
    few = [variant(original, rng) for original in sources[: 1 + variants // 10]]
    codebook = fit_codebook(np.hstack([rng.choice(_descriptors(ink), 150, axis=1) for ink in few]), rng)

    def sums(inks: Iterable[Image]) -> Vectors:
        return temper(np.array([codebook.pool(codebook.code(_descriptors(ink))) for ink in inks]))

    rows = sums(variant(original, rng) for original in sources)
    mean = rows.mean(axis=0)
    squares, axes = principal_axes(rows - mean, _VECTOR_LENGTH)
    spreads = np.sqrt(squares / squares.mean())
    ferns, background = draw_ferns(rng), few[:_BACKGROUND]
    projection = axes / spreads[:, None] ** _WHITENING
    vectors = unit((sums(background) - mean) @ projection.T)
    textures = np.array([texture(ink, ferns) for ink in background])
    return Model(codebook, mean, projection, spreads, ferns, vectors, textures)


def fit_codebook(descriptors: Vectors, rng: np.random.Generator) -> Codebook:
    """From descriptors of shape (scales, points, 72)."""
    scales = []
    for rows in descriptors:
        squares, axes = principal_axes(rows - rows.mean(axis=0), _CODE_LENGTH)
        axes = axes.T / squares**0.35
        origin = rows.mean(axis=0, keepdims=True) @ axes
        centres, _ = kmeans2(unit(rows @ axes - origin), _CENTRES, iter=20, minit="points", rng=rng)
        scales.append((axes, origin, centres, centres))
    codebook = Codebook(*map(np.array, zip(*scales, strict=True)))
    coded = codebook.code(descriptors)
    return replace(codebook, means=coded.shares @ coded.codes / coded.shares.sum(axis=2, keepdims=True))


def draw_ferns(rng: np.random.Generator) -> NDArray[np.int8]:
    """Ferns from tight to wide, each with distinct probes, none at the centre, which is always ink."""
    grid = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1).T
    distances = np.square(grid).sum(axis=1)
    chances = [np.exp(-distances / (2 * spread**2)) * (distances > 0) for spread in np.geomspace(1.3, 6, _FERNS)]
    return np.array([rng.choice(grid, _PROBES, replace=False, p=each / each.sum()) for each in chances], np.int8)


def _descriptors(ink: Image) -> Vectors:
    return gradients.describe(standardise(ink).cover)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds copiste/")
    scans = sorted((parser.parse_args().data / "copiste").glob("*/*.jpg"))
    if not scans:
        parser.error("there are no scans in copiste/ in that folder")
    rng = np.random.default_rng(0)
    originals = [Original.of(np.asarray(cv2.imread(str(scan), cv2.IMREAD_GRAYSCALE), np.uint8), rng) for scan in scans]
    fit(originals, _VARIANTS, rng).save(FILE)


if __name__ == "__main__":
    main()
