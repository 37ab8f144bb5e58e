"""An archive's questions, answered by `strokes`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whosehand.matching.grouping import Labels, agglomerate
from whosehand.methods.protocol import Arrays, Box, Page, Reference
from whosehand.methods.strokes.space import Space
from whosehand.records.rows import Comparison


@dataclass(frozen=True)
class Doubt:
    kind: Literal["doubtful_label", "same_writer", "duplicate"]
    index: int
    other: int | None
    statement: str


def compare(a: Arrays, b: Arrays) -> Comparison:
    first, second = Space([]).embed([a, b])
    ratio = float(np.exp(np.clip(20 * (first @ second - 0.42), -6.9, 6.9)))
    verdict: Literal["same", "different", "inconclusive"]
    verdict = "same" if ratio > 10 else "different" if ratio < 0.1 else "inconclusive"
    return Comparison(verdict=verdict, likelihood_ratio=ratio, statement="This ratio is not yet calibrated.")


def group(signatures: Sequence[Arrays]) -> Labels:
    count = len(signatures)
    return agglomerate(Space([]).embed(signatures), np.full(count, 0.27), np.ones(count, int))


def runs(signatures: Sequence[Arrays]) -> Labels:
    return group(signatures)


def audit(references: Sequence[Reference]) -> list[Doubt]:
    return []


def second_hand(page: Page) -> Box | None:
    return None
