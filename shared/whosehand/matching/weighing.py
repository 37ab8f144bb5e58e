"""The evidence that a pair of pages gives for one writer, and the likelihood ratio that it is worth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.matching.confidence import Floats
from whosehand.matching.network import Network
from whosehand.matching.profiles import Profiles

RIVALS = 3
"""How many of the nearest other writers make up a page's crowding."""

USUAL_DEVIATION = 0.04
"""The standard deviation of strangers' similarities."""

COLUMNS = (
    "similarity",
    *("nearest", "round_question", "mean", "deviation", "round_reference"),
    *(f"{page}_{measure}" for page in ("question", "reference") for measure in ("reliability", "amount", "background")),
)
"""The names of the numbers that `evidence` gives: the similarity, the `Crowd`, and each page's quality."""

_MANY = 30  # writers; the calibration has seen few larger archives
_LOG_AMOUNTS = [COLUMNS.index("question_amount"), COLUMNS.index("reference_amount")]
_SHORT = 130  # letters; with a lone writer, the ratio for a shorter sample shrinks in step with its length
_CHANCE = 0.08  # a similarity that one pair of strangers in ten reaches
_STEEPEST = 35  # the log ratio that a unit of similarity is worth among many writers


def crowding(similarities: NDArray[np.floating]) -> Floats:
    """Average the nearest rivals' similarities along the last axis, where -inf is no rival; 0 if there is none."""
    nearest = np.sort(similarities, axis=-1)[..., -RIVALS:]
    present = np.isfinite(nearest)
    return np.where(present, nearest, 0).sum(axis=-1, dtype=np.float64) / np.maximum(present.sum(axis=-1), 1)


@dataclass(frozen=True)
class Crowd:
    """The similarities of the other writers to pairs of pages. By default there are no others."""

    nearest: ArrayLike = 0
    """The highest to the question."""
    round_question: ArrayLike = 0
    mean: ArrayLike = 0
    deviation: ArrayLike = USUAL_DEVIATION
    """The mean and the standard deviation are those of all the others, to the question."""
    round_reference: ArrayLike = 0


def evidence(similarity: ArrayLike, question: Floats, reference: Floats, crowd: Crowd | None = None) -> Floats:
    """Return the numbers that are weighed, of shape (..., 12), for pairs of pages and the quality of each."""
    crowded = vars(crowd or Crowd()).values()
    return np.stack(np.broadcast_arrays(similarity, *crowded, *question.T, *reference.T), axis=-1)


def among(writers: int, rows: Floats) -> Floats:
    """Add to rows of `evidence` how many writers are enrolled, and whether there is only one."""
    counts = np.log(min(writers, _MANY)), writers == 1
    return np.concatenate([rows, np.broadcast_to(counts, (*rows.shape[:-1], 2))], axis=-1)


def weighed(network: Network, writers: int, rows: Floats) -> Floats:
    """Return the log likelihood ratio of each row of `evidence`, with so many `writers` enrolled.

    A calibration expects little of two poor pages, and might be satisfied with what chance gives. So the ratio is also
    held to what the similarity could be worth at best. And strangers who write the same few words of an unfamiliar
    script are closer than any that it was fitted on, which nothing shows if there is no rival.
    """
    log_ratios = np.minimum(network.log_ratios(among(writers, rows)), _STEEPEST * (rows[..., 0] - _CHANCE))
    doubt = np.maximum(np.log(_SHORT) - rows[..., _LOG_AMOUNTS].mean(axis=-1), 0) * (writers == 1)
    return log_ratios - np.clip(log_ratios, 0, doubt)


def log_ratio_alone(network: Network, pair: Profiles) -> float:
    """Return the log likelihood ratio for two pages, in either order, when there are no other writers."""
    rows = evidence(pair.vectors[0] @ pair.vectors[1], pair.quality, pair.quality[::-1])
    return float(weighed(network, 1, rows).mean())


def similarity_needed(network: Network, log_ratio: float, quality: Floats) -> Floats:
    """Give the similarity at which pairs of pages of one quality reach a log likelihood ratio, with no other writer."""
    needed = network.reaching(log_ratio, among(1, evidence(0, quality, quality)))
    return np.maximum(needed, _CHANCE + log_ratio / _STEEPEST)
