"""Turns a method's evidence into the probability that the best candidate, and no stranger, wrote the page.

A method describes how one question matches each enrolled writer by a few numbers, its *evidence*: a score, that
score's lead over the others, the logarithm of the amount of writing. A `Calibration` turns each row into a
log likelihood ratio, "this writer" against "someone else", and `posterior` weighs the ratios against each other and
against the writers who are not enrolled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

NAMING_THRESHOLD = 0.8
"""A name is given from this confidence on: a wrong name counts as four times worse than `unknown`."""

MOST_CONFIDENT = 0.999
"""No calibration here rests on enough pages to claim more."""

_EXTRA_STRANGERS = 4


@dataclass(frozen=True)
class Trial:
    """A question whose answer is known: finite evidence of shape (writers, k), and the true row or None."""

    evidence: Floats
    truth: int | None


@dataclass(frozen=True)
class Calibration:
    """A log likelihood ratio that is linear in the k numbers of evidence."""

    weights: tuple[float, ...]
    bias: float

    def log_ratios(self, evidence: ArrayLike) -> Floats:
        """Turn evidence of shape (..., k) into natural logarithms of shape (...), or -inf where any is not finite."""
        values = np.asarray(evidence, dtype=np.float64)
        finite = np.isfinite(values)
        return np.where(finite.all(axis=-1), np.where(finite, values, 0) @ self.weights + self.bias, -np.inf)


def strangers(writers: int, odds: float = 1) -> float:
    """Return how many writers who are not enrolled are taken to be as likely as each one who is.

    `odds` are those of a page being a stranger's when many writers are known; they are higher when few are.
    """
    return odds * writers + _EXTRA_STRANGERS


def posterior(log_ratios: Floats, odds: float = 1) -> Floats:
    """Return the probability of each writer; what is missing from 1 is the stranger's. Writers at -inf do not count."""
    enrolled = int(np.isfinite(log_ratios).sum())
    return np.exp(log_ratios - np.logaddexp.reduce(log_ratios, initial=np.log(strangers(enrolled, odds))))


def judge(log_ratios: Floats, best: int | None = None, odds: float = 1) -> tuple[float, bool]:
    """Return the confidence in writer `best` (by default the likeliest), and whether it is enough to give the name."""
    chances = posterior(log_ratios, odds)
    confidence = min(float(chances.max() if best is None else chances[best]), MOST_CONFIDENT)
    return confidence, confidence >= NAMING_THRESHOLD


def fit(trials: Sequence[Trial], prior: Calibration | None = None, firmness: float = 0.1) -> Calibration:
    """Fit the calibration under which `posterior` best explains the trials, which must include some by strangers.

    Trials with and without a true writer are reweighted to the shares that `posterior` expects. The result is drawn
    towards `prior` (by default, no evidence at all): `firmness` is the cost, in log likelihood, of half the square of
    a change that moves a typical log ratio by one.
    """
    sizes = np.array([len(trial.evidence) for trial in trials])
    starts = np.cumsum(sizes) - sizes
    known = np.array([trial.truth is not None for trial in trials])
    if known.all() or not known.any() or not sizes.all():
        raise ValueError("a calibration needs trials by enrolled writers and by strangers, each with a candidate")
    evidence = np.concatenate([trial.evidence for trial in trials])
    rows = np.column_stack([evidence, np.ones(len(evidence))])
    truths = (starts + [trial.truth or 0 for trial in trials])[known]
    unseen = np.array([strangers(size) for size in sizes])
    shares = np.where(known, sizes / known.mean(), unseen / (1 - known.mean())) / (sizes + unseen)
    pulled = shares[known] @ rows[truths]
    origin = np.zeros(rows.shape[1]) if prior is None else np.array([*prior.weights, prior.bias])
    stiffness = firmness * (rows.T @ rows / len(rows) + 1e-6 * np.eye(len(origin)))

    def cost(at: Floats) -> tuple[float, Floats]:
        logits = rows @ at
        totals = np.logaddexp(np.logaddexp.reduceat(logits, starts), np.log(unseen))
        loss = shares @ totals - pulled @ at + (at - origin) @ stiffness @ (at - origin) / 2
        return float(loss), np.exp(logits - np.repeat(totals, sizes))

    at = origin
    loss, chances = cost(at)
    for _ in range(100):  # Newton's method; the cost is convex
        means = np.add.reduceat(chances[:, None] * rows, starts)
        gradient = shares @ means - pulled + stiffness @ (at - origin)
        curvature = (rows.T * (chances * np.repeat(shares, sizes))) @ rows - (means.T * shares) @ means + stiffness
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-8:
            break
        while (tried := cost(at - step))[0] > loss:
            step /= 2
        at, (loss, chances) = at - step, tried
    return Calibration(tuple(at[:-1].tolist()), float(at[-1]))
