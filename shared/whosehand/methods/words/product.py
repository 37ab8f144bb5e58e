"""From the distances of single words to a document's scores (the paper's sections 3.2 and 3.3).

A table has shape (writers, words) and holds `Samples.remoteness`, or infinity where a writer lacks the word.
"""

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]

_UNSEEN_WORDS = 3  # average words added to a writer's habit, so that few words do not win by luck


def log_probabilities(table: Table, sharpness: float) -> Table:
    """For each word, the log probability of each writer: inversely as their distance to the power `sharpness`.

    A writer who lacks a word is given the standing that their other words predict, so that a gap is neither a gain
    nor a loss. One who lacks them all gets -inf. Somebody must have each word.
    """
    known = np.isfinite(table)
    values = np.where(known, table, 0)
    habit = np.zeros((len(table), 1))
    for _ in range(1 if known.all() else 20):  # each word's level and each writer's habit, fitted in turn
        level = ((values - habit) * known).sum(axis=0) / known.sum(axis=0)
        habit = ((values - level) * known).sum(axis=1, keepdims=True) / (
            known.sum(axis=1, keepdims=True) + _UNSEEN_WORDS
        )
    logits = -sharpness * np.where(known, table, level + habit)
    logits[~known.any(axis=1)] = -np.inf
    return logits - np.logaddexp.reduce(logits, axis=0)


def log_product(table: Table, sharpness: float) -> NDArray[np.float64]:
    """Equation 1, in logarithms: one score for each writer."""
    return log_probabilities(table, sharpness).sum(axis=1)
