"""Signatures as `matching` takes them, and the shipped calibration that gives their similarities a meaning."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice

import numpy as np

from whosehand.matching.confidence import Calibration, Calibrations
from whosehand.matching.profiles import Profiles
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.space import Space

FILE = files(__package__) / "calibration.json"

_BLOCK = 2048


@dataclass(frozen=True)
class Shipped:
    """What `python -m whosehand.fitting.calibration` fitted."""

    model: str
    """The version of the method that it was fitted for."""
    writers: int
    """How many writers it rests on."""
    calibrations: Calibrations
    second_hand: float
    """The contrast between two parts of a page above which they are taken for two hands."""


@cache
def shipped() -> Shipped:
    """The calibration that ships with the method."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))
    calibrations = {
        int(size): Calibration(tuple(each["weights"]), each["bias"]) for size, each in stored["calibrations"].items()
    }
    return Shipped(**stored | {"calibrations": calibrations})


@cache
def _space() -> Space:
    return Space([])


def profiles(signatures: Sequence[Arrays]) -> Profiles:
    """One row for each signature, which depends on no other. The sequence is read once, in order."""
    space, stream = _space(), iter(signatures)
    vectors = np.empty((len(signatures), space.embed([]).shape[1]), np.float32)
    agreement: list[float] = []
    while block := list(islice(stream, _BLOCK)):
        vectors[len(agreement) : len(agreement) + len(block)] = space.embed(block)
        agreement += [float(signature["agreement"]) for signature in block]
    return Profiles.of(vectors, agreement)
