"""The signatures of a page's passages as one set of arrays: the main hand's, with the others' in brief."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.whitening import unit
from whosehand.methods.protocol import Arrays

MOST_PASSAGES = 9
"""So many keep all that is stored of a page within 32 kB."""
MOST_WITH_A_SIGNATURE = 2
"""So many keep the signature of a page within 16 kB."""

_NUMBERS = "agreement", "amount", "crowding"


def as_arrays(signatures: Sequence[Arrays]) -> Arrays:
    """Join the signatures of passages, the main hand's first. The others' vectors are rounded to eight bits."""
    main, *others = signatures
    if not others:
        return main
    vectors = np.array([other["vector"] for other in others], np.float32)
    return {
        **main,
        "other_vectors": np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8),
        "other_numbers": np.array([[other[name] for name in _NUMBERS] for other in others], np.float32),
    }


def signatures_of(page: Arrays, divided: Arrays | None = None) -> list[Arrays]:
    """Give the signature of each passage, from the page's signature and, if there is one, its closer division."""
    holder = page if divided is None else divided
    main = {**page, **holder}
    if "other_vectors" not in holder:
        return [main]
    others = zip(unit(holder["other_vectors"].astype(np.float32)), holder["other_numbers"], strict=True)
    return [main, *({"vector": vector, **dict(zip(_NUMBERS, numbers, strict=True))} for vector, numbers in others)]
