"""What is shipped for each variant: a calibration, and writers to stand in as rivals where few are enrolled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from whosehand.matching.confidence import Calibration
from whosehand.methods.patterns.discriminant import CLASS_ARRAYS
from whosehand.methods.protocol import Arrays


@dataclass(frozen=True)
class Model:
    """`python -m whosehand.fitting.patterns` fits it. What is typical is so for a wrong writer."""

    calibration: Calibration
    typical_score: float
    typical_gap: float
    background: Sequence[Arrays]


def path_of(variant: str) -> Path:
    return Path(__file__).with_name(f"{variant}.npz")


def save_model(model: Model, path: Path) -> None:
    arrays = {f"{name}_{index}": each[name] for index, each in enumerate(model.background) for name in CLASS_ARRAYS}
    np.savez_compressed(
        path,
        allow_pickle=False,
        weights=model.calibration.weights,
        bias=model.calibration.bias,
        typical=(model.typical_score, model.typical_gap),
        writers=len(model.background),
        **arrays,
    )


@cache
def load_model(path: Path) -> Model:
    with np.load(path) as stored:
        return Model(
            Calibration(tuple(stored["weights"].tolist()), float(stored["bias"])),
            float(stored["typical"][0]),
            float(stored["typical"][1]),
            [{name: stored[f"{name}_{index}"] for name in CLASS_ARRAYS} for index in range(stored["writers"])],
        )
