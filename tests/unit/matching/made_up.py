"""Synthetic profiles: each page is its writer's direction, plus a direction shared by a script, plus noise."""

import numpy as np

from whosehand.matching.profiles import Profiles
from whosehand.methods.strokes.calibration import shipped

NETWORK = shipped().network
LENGTH = 1024


def direction(*seed):
    vector = np.random.default_rng(seed).normal(size=LENGTH)
    return vector / np.linalg.norm(vector)


def pages(writers, *, seed=0, script=0.2, drift=0.04, reliability=0.8):
    """As a share of `reliability`, strangers have a similarity of about `script`, and one writer of 1 - `drift`."""
    rows = []
    for index, writer in enumerate(writers):
        hand = np.sqrt(script) * direction(0) + np.sqrt(1 - script - drift) * direction(1, writer)
        hand += np.sqrt(drift) * direction(2, seed, index)
        rows.append(np.sqrt(reliability) * hand + np.sqrt(1 - reliability) * direction(3, seed, index))
    units = np.array(rows, np.float32).reshape(-1, LENGTH)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    return Profiles.of(
        units, np.full(len(units), reliability / (2 - reliability)), *np.full((len(units), 2), [400, 0.18]).T
    )
