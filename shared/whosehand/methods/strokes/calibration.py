"""Signatures as `matching` takes them, and the shipped calibration that gives their similarities a meaning."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from whosehand.matching.network import Network
from whosehand.matching.profiles import Profiles
from whosehand.methods.protocol import Arrays

FILE = files(__package__) / "calibration.json"


@dataclass(frozen=True)
class Shipped:
    """What `python -m whosehand.fitting.strokes` fitted."""

    model: str
    """The version of the method that it was fitted for."""
    writers: int
    """How many real manuscripts and writers it rests on."""
    network: Network


@cache
def shipped() -> Shipped:
    """Return the calibration that ships with the method."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))
    network = Network(**{name: np.array(weights) for name, weights in stored["network"].items()})
    return Shipped(**stored | {"network": network})


def profiles(signatures: Sequence[Arrays]) -> Profiles:
    """Make one row for each signature, which depends on no other. The sequence is read once, in order."""
    vectors = np.empty((0, 0), np.float32)
    scalars = np.empty((len(signatures), 3))
    for row, signature in enumerate(signatures):
        if not row:
            vectors = np.empty((len(signatures), len(signature["vector"])), np.float32)
        vectors[row] = signature["vector"]
        scalars[row] = signature["agreement"], signature["amount"], signature["crowding"]
    return Profiles.of(vectors, *scalars.T)
