"""A word's feature vector: one of the paper's sets as the paper counts it, or all four fused."""

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.words.features import cell_masses, closing, curvature, erosion, opening
from whosehand.methods.words.shapes import COLUMNS, HEIGHT, ROWS, WIDTH

SETS = {"opening": opening, "closing": closing, "erosion": erosion, "curvature": curvature}
FEATURES = ("fused", *SETS)

_SHARES = {"opening": 0.3, "closing": 0.15, "erosion": 0.45, "curvature": 0.1}  # of the fused squared distance
_ANYWHERE = 0.4  # extra weight for what holds all along the word, such as slant
_FUSED_SCALE = 700  # brings the fused values into a byte's range


def _soft_cells(length: int, count: int, overlap: float) -> NDArray[np.float32]:
    """Gaussian weights of shape (count, length), whose deviation is `overlap` times their spacing."""
    step = length / count
    centres = (np.arange(count) + 0.5) * step - 0.5
    return np.exp(-0.5 * np.square((np.arange(length) - centres[:, None]) / (overlap * step))).astype(np.float32)


_ACROSS = _soft_cells(WIDTH, COLUMNS, 0.65).T
_DOWN = {name: _soft_cells(HEIGHT, 3 if name == "curvature" else ROWS, 0.45) for name in SETS}


def vector(skeleton: NDArray[np.bool_], features: str) -> NDArray[np.uint8]:
    """The features of a normalised skeleton, of shape (rows of all maps, `COLUMNS`)."""
    values = _fused(skeleton) if features == "fused" else 255 * _as_in_the_paper(skeleton, features)
    return np.rint(values).clip(max=255).astype(np.uint8).reshape(-1, COLUMNS)


def _as_in_the_paper(skeleton: NDArray[np.bool_], name: str) -> NDArray[np.float32]:
    masses = cell_masses(SETS[name](skeleton))
    return masses / masses.max(axis=(1, 2), keepdims=True).clip(min=1)


def _fused(skeleton: NDArray[np.bool_]) -> NDArray[np.float32]:
    parts = []
    for name, maps in SETS.items():
        masses = _DOWN[name] @ maps(skeleton).astype(np.float32) @ _ACROSS
        parts.append(np.sqrt(_SHARES[name] * masses / max(masses.sum(), 1)).reshape(-1, COLUMNS))
    cells = np.concatenate(parts)
    return _FUSED_SCALE * (cells + _ANYWHERE * cells.mean(axis=1, keepdims=True))
