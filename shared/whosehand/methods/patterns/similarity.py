"""The terms of SIM: for each of the question's patterns, how probable it makes each reference."""

import numpy as np
from numpy.typing import NDArray

RIVALS = 16
"""Each reference is weighed against this many other writers, so that SIM means the same in any gallery."""

_FLOOR = -600.0  # its exponential is still above zero


def posteriors(
    fits: NDArray[np.float64], writers: NDArray[np.intp], rival_fits: NDArray[np.float64], rivals: NDArray[np.intp]
) -> NDArray[np.float64]:
    """P(reference | pattern) if only that reference and its rivals could have written it: (patterns, references).

    `fits` (patterns, references) and `rival_fits` (patterns, candidates) are discriminants; `writers` and `rivals`
    number their writers. A reference's rivals are the first `RIVALS` candidates who are not its own writer.
    """
    others = rivals[:, None] != writers
    chosen = others & (np.cumsum(others, axis=0) <= RIVALS)
    top = np.hstack([fits, rival_fits]).max(axis=1, keepdims=True)
    own, rival = (np.exp(np.maximum(each - top, _FLOOR)) for each in (fits, rival_fits))
    return own / (own + rival @ chosen)
