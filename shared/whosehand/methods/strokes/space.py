"""The shipped space. Vectors are stored in it, so this only stacks them."""

from collections.abc import Sequence

import numpy as np

from whosehand.matching.profiles import Vectors
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.model import shipped


class Space:
    def __init__(self, signatures: Sequence[Arrays]) -> None:
        pass

    def embed(self, signatures: Sequence[Arrays]) -> Vectors:
        return np.array([each["vector"] for each in signatures], np.float32).reshape(-1, len(shipped().spreads))
