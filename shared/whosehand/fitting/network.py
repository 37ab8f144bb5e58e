"""Fit a `Network` under which `posterior` best explains some trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from whosehand.matching.confidence import Floats
from whosehand.matching.network import Network
from whosehand.matching.weighing import COLUMNS

_UNITS = 8
_NETWORKS = 5  # are fitted from different starts, and averaged
_DECAY = 1e-4
_STEPS = 250
_SIGNS = {
    COLUMNS.index("similarity"): (0, None),
    **{COLUMNS.index(name): (None, 0) for name in ("nearest", "round_question", "reference_reliability")},
}
"""Bounds by column of the evidence. A higher similarity never speaks against a writer. Nearer rivals never speak for
one, and nor does a more reliable reference, from which more is expected."""


@dataclass(frozen=True)
class Weighted:
    """A question whose answer is known, as `Trial` is, but with the evidence for only some of the writers."""

    evidence: Floats
    counts: Floats
    """How many writers each row stands for."""
    truth: int | None
    strangers: float
    """How many other writers are as likely as each of them."""
    weight: float


def fit_network(trials: Sequence[Weighted], rng: np.random.Generator) -> Network:
    """Fit several small networks, and join them into one that gives the mean of their log ratios."""
    rows = np.concatenate([trial.evidence for trial in trials])
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 1e-9
    scaled = np.column_stack([(rows - mean) / deviation, np.ones(len(rows))])
    fitted = [_fit_one(scaled, trials, rng) for _ in range(_NETWORKS)]
    linear = np.mean([each.inputs[:, -1] for each in fitted], axis=0)
    inputs = np.column_stack([*(each.inputs[:, :-1] for each in fitted), linear])
    slopes = inputs[:-1] / deviation[:, None]
    outputs = np.concatenate([each.outputs for each in fitted]) / _NETWORKS
    return Network(np.vstack([slopes, inputs[-1] - mean @ slopes]), outputs)


def _fit_one(rows: Floats, trials: Sequence[Weighted], rng: np.random.Generator) -> Network:
    """Fit to the trials' evidence as scaled `rows`, each of which ends in a 1."""
    sizes = np.array([len(trial.evidence) for trial in trials])
    starts, priors = np.cumsum(sizes) - sizes, np.log(np.concatenate([each.counts / each.strangers for each in trials]))
    weights = np.array([trial.weight for trial in trials], np.float64)
    weights /= weights.sum()
    is_true = np.zeros(len(rows))
    is_true[[start + trial.truth for start, trial in zip(starts, trials, strict=True) if trial.truth is not None]] = 1
    row_weights, shape = np.repeat(weights, sizes), (rows.shape[1], _UNITS + 1)
    singles = rows.astype(np.float32)
    of_inputs = np.full(shape, _DECAY)
    of_inputs[-1] = of_inputs[:, -1] = 0  # the biases and the linear term are free
    decay = np.append(of_inputs, np.full(_UNITS, _DECAY / 10))

    def cost(at: Floats) -> tuple[float, Floats]:
        inputs, outputs = at[:-_UNITS].reshape(shape).astype(np.float32), at[-_UNITS:].astype(np.float32)
        sums = singles @ inputs
        units = np.tanh(sums[:, :-1])
        logits = (units @ outputs + sums[:, -1]).astype(np.float64) + priors
        totals = np.log1p(np.add.reduceat(np.exp(np.minimum(logits, 600)), starts))
        errors = (row_weights * (np.exp(logits - np.repeat(totals, sizes)) - is_true)).astype(np.float32)
        back = np.column_stack([(1 - units**2) * outputs, np.ones(len(units), np.float32)]) * errors[:, None]
        loss = weights @ totals - (row_weights * is_true) @ logits + decay @ at**2
        return float(loss), np.append(singles.T @ back, errors @ units) + 2 * decay * at

    bounds = [_SIGNS.get(row, (None, None)) for row in range(shape[0]) for _ in range(shape[1])] + [(0, None)] * _UNITS
    start = np.append(rng.normal(0, 0.25, shape), np.ones(_UNITS))
    found = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS}).x
    return Network(found[:-_UNITS].reshape(shape), found[-_UNITS:])
