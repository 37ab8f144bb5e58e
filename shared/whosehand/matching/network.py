"""A calibration that is not linear: a small network from a match's evidence to its log likelihood ratio.

What a similarity is worth depends on the rest. It must be high for a steady book hand, whose fellows look alike, and
need not be for a loose hand that leads its rivals clearly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from whosehand.matching.confidence import Floats

_HALVINGS = 12


@dataclass(frozen=True)
class Network:
    """One layer of units, beside a linear term. The ratio rises with the first number of the evidence."""

    inputs: Floats
    """Of shape (k + 1, units + 1). The last row holds the biases, and the last column the linear term."""
    outputs: Floats
    """One weight for each unit."""

    def log_ratios(self, evidence: ArrayLike) -> Floats:
        """Turn evidence of shape (..., k) into natural logarithms of shape (...), or -inf where any is not finite."""
        values = np.asarray(evidence, dtype=np.float64)
        finite = np.isfinite(values)
        return np.where(finite.all(axis=-1), self._from(self._sums(np.where(finite, values, 0))), -np.inf)

    def reaching(self, log_ratio: float, evidence: Floats) -> Floats:
        """Find by how much, from 0 to 1, the first number of each row must rise for it to reach a log ratio."""
        sums, found = self._sums(evidence).astype(np.float32), np.zeros(evidence.shape[:-1], np.float32)
        slopes = self.inputs[0].astype(np.float32)
        for step in 0.5 ** np.arange(1, _HALVINGS + 1, dtype=np.float32):
            found += step * (self._from(sums + (found + step)[..., None] * slopes) < log_ratio)
        return found + np.float64(0.5**_HALVINGS)

    def _sums(self, evidence: Floats) -> Floats:
        return evidence @ self.inputs[:-1] + self.inputs[-1]

    def _from(self, sums: Floats) -> Floats:
        return np.tanh(sums[..., :-1]) @ self.outputs.astype(sums.dtype) + sums[..., -1]
