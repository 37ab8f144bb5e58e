"""How sure an answer is."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibration, judge
from whosehand.methods.words.product import Table

_PRIOR_WRITERS = 1  # how many enrolled writers the shipped `usual` remoteness is worth
_PRIOR_LOSERS = 3  # and the shipped `spread`
_HALF_WORDS = 3  # words by one hand are not independent: this many give half of all the evidence there is


@dataclass(frozen=True)
class Scale:
    """What distances mean, for one feature set."""

    sharpness: float
    """The power of the distance in a word's probability."""
    usual: float
    """The mean remoteness of one word in two hands."""
    spread: float
    """The standard deviation of a wrong writer's lead, at full trust."""
    reject: float
    """The paper's threshold: a writer whose nearest words are on average more remote than this is never named."""
    calibration: Calibration


@cache
def shipped(features: str) -> Scale:
    fitted = json.loads(files(__package__).joinpath("scales.json").read_text(encoding="utf-8"))[features]
    calibration = Calibration(tuple(fitted["weights"]), fitted["bias"])
    return Scale(fitted["sharpness"], fitted["usual"], fitted["spread"], fitted["reject"], calibration)


def leads(table: Table, usual: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By how much each writer's words are nearer than the other writers', and how far that can be trusted (0 to 1).

    Trust grows with the number of words and of other writers who have them.
    """
    known = np.isfinite(table)
    values = np.where(known, table, 0)
    rivals = known.sum(axis=0) - known + _PRIOR_WRITERS
    lead = (values.sum(axis=0) - values + _PRIOR_WRITERS * usual) / rivals - values
    shares = known * rivals / (rivals + 1) / (known.sum(axis=1, keepdims=True) + _HALF_WORDS)
    trust = shares.sum(axis=1)
    return (shares * lead).sum(axis=1) / np.maximum(trust, 1e-9), trust


def evidence(table: Table, usual: float, spread: float) -> NDArray[np.float64]:
    """Shape (writers, 2): the lead, in standard deviations of the losers' leads, and 1, each times the trust.

    A writer without any word has -inf.
    """
    lead, trust = leads(table, usual)
    losers = np.sort((lead * np.sqrt(trust))[trust > 0])[:-1]
    squares = np.square(losers - losers.sum() / max(len(losers), 1)).sum()
    deviation = np.sqrt((squares + _PRIOR_LOSERS * spread**2) / (max(len(losers) - 1, 0) + _PRIOR_LOSERS))
    deviation = max(deviation, spread / 2)  # losers who are all alike, as duplicates are, prove nothing
    return np.where(trust[:, None] > 0, np.column_stack([trust * lead / deviation, trust]), -np.inf)


def weigh(nearest: Table, typical: Table, best: int, scale: Scale) -> tuple[float, bool]:
    """The confidence in writer `best`, and whether to name them.

    `typical` holds the mean over a writer's samples of a word, which unlike the `nearest` does not fall as they grow
    in number.
    """
    ratios = scale.calibration.log_ratios(evidence(typical, scale.usual, scale.spread))
    if nearest[best, np.isfinite(nearest[best])].mean() > scale.reject:
        ratios[best] = min(ratios[best], 0)
    return judge(ratios, best)
