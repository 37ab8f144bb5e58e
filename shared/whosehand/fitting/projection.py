"""Learn the linear map that keeps what tells hands apart, and damps what changes with the pen and the day."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.cluster.vq import kmeans2

from whosehand.fitting import variants
from whosehand.fitting.documents import Document
from whosehand.fitting.variants import Image
from whosehand.matching.profiles import Vectors
from whosehand.matching.whitening import principal_axes, unit
from whosehand.methods.strokes import gradients
from whosehand.methods.strokes.geometry import standardise
from whosehand.methods.strokes.pooling import Codebook, temper

_CENTRES = 64
_CODE_LENGTH = 32
_AXES_A_SCALE = 900
_VECTOR_LENGTH = 2048
_POINTS = 1800
_TOTAL = 0.25  # how much all variation between pages is damped, against that between two pens
_RIDGE = 0.1
_SCORED = 0.25  # the share of second pieces with stray strokes over them
_SHARES = {"corpus": 1, "cursive": 1.7, "copiste": 1.7, "fonts": 0.7, "drawn": 0.3, "formula": 0}


def fit_codebook(documents: Sequence[Document], rng: np.random.Generator) -> Codebook:
    """Find the common local shapes at each scale."""
    pairs = (_pair(documents[index], False, rng) for index in _drawn(documents, 2 * len(documents), rng))
    pieces = [gradients.describe(standardise(ink).cover, 100)[1] for pair in pairs for ink in pair]
    descriptors = [np.vstack(scale) for scale in zip(*pieces, strict=True)]
    scales = []
    for rows in descriptors:
        squares, axes = principal_axes(rows - rows.mean(axis=0), _CODE_LENGTH)
        axes = axes.T / squares**0.35
        origin = rows.mean(axis=0, keepdims=True) @ axes
        centres, _ = kmeans2(unit(rows @ axes - origin), _CENTRES, iter=15, minit="points", rng=rng)
        scales.append((axes, origin, centres, centres))
    all_axes, *others = zip(*scales, strict=True)
    codebook = Codebook(np.vstack(all_axes), *map(np.array, others))
    coded = codebook.code(descriptors)
    return replace(codebook, means=coded.shares @ coded.codes / coded.shares.sum(axis=2, keepdims=True))


def pooled_pairs(
    documents: Sequence[Document], codebook: Codebook, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.float16], NDArray[np.intp]]:
    """Make tempered sums of shape (count, 2, length) for the same words drawn in two ways, and each pair's document."""
    sums, sources = [], _drawn(documents, count, rng)
    for index in sources:
        pair = _pair(documents[index], rng.random() < 0.35, rng)
        covers = (standardise(ink, misjudged=np.exp(0.06 * rng.normal())).cover for ink in pair)
        rows = [codebook.pool(codebook.code(gradients.describe(cover, _POINTS)[1])) for cover in covers]
        sums.append(temper(np.array(rows)).astype(np.float16))
    return np.array(sums), sources


def fit_projection(pairs: NDArray[np.float16]) -> tuple[Vectors, Vectors]:
    """Fit to `pooled_pairs` the mean sum and the projection, whose rows are orthogonal and the shortest first."""
    mean = pairs.mean(axis=(0, 1), dtype=np.float32)
    blocks = np.split(pairs.reshape(-1, len(mean)) - mean, len(gradients.IS_UPRIGHT), axis=1)
    bases = [principal_axes(block, _AXES_A_SCALE)[1] for block in blocks]
    rows = np.hstack([block @ basis.T for block, basis in zip(blocks, bases, strict=True)])
    changes = rows[::2] - rows[1::2]
    total = rows.T @ rows / len(rows)
    damped = _TOTAL * total + changes.T @ changes / len(rows)
    damped[np.diag_indices_from(damped)] += _RIDGE * damped.diagonal().mean()
    steadiest = linalg.eigh(total, damped, driver="gvd")[1].T[-_VECTOR_LENGTH:]
    squares, axes = principal_axes(steadiest, _VECTOR_LENGTH)  # a rotation, which changes no cosine
    parts = np.split((np.sqrt(squares)[:, None] * axes)[::-1], np.cumsum([len(basis) for basis in bases[:-1]]), axis=1)
    return mean, np.hstack([part @ basis for part, basis in zip(parts, bases, strict=True)])


def _drawn(documents: Sequence[Document], count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    shares = np.array([_SHARES[document.collection] for document in documents])
    return rng.choice(len(documents), count, p=shares / shares.sum())


def _pair(document: Document, as_written: bool, rng: np.random.Generator) -> tuple[Image, Image]:
    """Draw a few lines twice, the second time with another pen and slant.

    A line too faint to survive is passed over.
    """
    while True:
        page = document.pages[rng.integers(len(document.pages))]
        centre, shape = rng.choice(page.places), variants.AS_WRITTEN if as_written else variants.other_hand(rng)
        first, second = page.cut(centre, shape), page.cut(centre, shape @ variants.other_day(rng))
        second = variants.scored(second, rng) if rng.random() < _SCORED else second
        pair = (
            variants.same_pen(first) if as_written else variants.other_pen(first, rng),
            variants.other_pen(second, rng),
        )
        if min(np.count_nonzero(ink) for ink in pair) > 500:
            return pair
