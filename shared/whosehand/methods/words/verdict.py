"""How sure an answer is."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibration, judge
from whosehand.methods.words.product import Table

_PRIOR_WRITERS = 3  # how many enrolled writers the shipped `usual` remoteness is worth
_HALF_WORDS = 3  # words by one hand are not independent: this many give half of all the evidence there is


@dataclass(frozen=True)
class Scale:
    """What distances mean, for one feature set."""

    sharpness: float
    """The power of the distance in a word's probability."""
    usual: float
    """The mean remoteness of one word in two hands."""
    reject: float
    """The paper's threshold: a writer whose nearest words are on average more remote than this is never named."""
    calibration: Calibration


@cache
def shipped(features: str) -> Scale:
    fitted = json.loads(files(__package__).joinpath("scales.json").read_text(encoding="utf-8"))[features]
    calibration = Calibration(tuple(fitted["weights"]), fitted["bias"])
    return Scale(fitted["sharpness"], fitted["usual"], fitted["reject"], calibration)


def evidence(table: Table, usual: float) -> NDArray[np.float64]:
    """Shape (writers, 3): nearness, the lead over the other writers, and 1, each weighed by the number of words.

    A writer without any word has -inf.
    """
    known = np.isfinite(table)
    values, count = np.where(known, table, 0), known.sum(axis=1)
    others = (values.sum(axis=0) - values + _PRIOR_WRITERS * usual) / (known.sum(axis=0) - known + _PRIOR_WRITERS)
    sums = np.column_stack([((usual - values) * known).sum(axis=1), ((others - values) * known).sum(axis=1), count])
    return np.where(count[:, None] > 0, sums / (count[:, None] + _HALF_WORDS), -np.inf)


def weigh(nearest: Table, typical: Table, best: int, scale: Scale) -> tuple[float, bool]:
    """The confidence in writer `best`, and whether to name them.

    `typical` holds the mean over a writer's samples of a word, which unlike the `nearest` does not fall as they grow
    in number.
    """
    ratios = scale.calibration.log_ratios(evidence(typical, scale.usual))
    if nearest[best, np.isfinite(nearest[best])].mean() > scale.reject:
        ratios[best] = min(ratios[best], 0)
    return judge(ratios, best)
