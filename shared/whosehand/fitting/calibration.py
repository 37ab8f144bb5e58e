"""Calibrate `strokes` on mock archives: a few writers are enrolled, and both they and strangers are asked about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whosehand.fitting.documents import Document
from whosehand.fitting.specimens import Specimen
from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibrations, Trial, fit
from whosehand.matching.profiles import Profiles, Vectors
from whosehand.methods.strokes.calibration import profiles
from whosehand.methods.strokes.model import Model

_MODERN = "cursive", "copiste"
_KINDS = (
    (6, "as written", ("corpus",)),
    (4, "as written", _MODERN),
    (3, "as written", ("corpus", "drawn", *_MODERN)),
    (4, "flat", _MODERN),
    (3, "backhand", _MODERN),
    (2, "sideways", _MODERN),
    (1, "as written", ("fonts",)),
    (2, "flat", ("formula",)),
    (1, "as written", ("formula",)),
)
"""The kinds of archive: how often each is drawn, its script, and where its writers come from."""

_GALLERIES = {1: 4000, 2: 3000, 5: 2000, 15: 1000, 48: 700}  # how many to draw, by their number of writers
_SCHOOLS = {1: 1.0, 2: 0.4}
"""The share of archives whose writers are those most like one another. More rivals would show that by themselves."""
_QUESTIONS = 12
_FEWEST_STRANGERS = 4


@dataclass(frozen=True)
class Collection:
    """Writers who may meet in one archive, with the pieces by each."""

    share: int
    writers: list[Profiles]

    @cached_property
    def likeness(self) -> Vectors:
        """How alike each two writers are."""
        means = np.array([own.vectors.mean(axis=0) for own in self.writers])
        return means @ means.T


def collections_of(specimens: Sequence[Specimen], documents: Sequence[Document], model: Model) -> Iterator[Collection]:
    """Sign specimens with a model that was not fitted on them, and sort them into each kind of archive."""
    signed = profiles(
        model.signatures(np.array([each.halves for each in specimens]), [each.amount for each in specimens])
    )
    for share, script, sources in _KINDS:
        pieces = defaultdict(list)
        for index, specimen in enumerate(specimens):
            if specimen.script == script and documents[specimen.document].collection in sources:
                pieces[specimen.document].append(index)
        if len(pieces) > _FEWEST_STRANGERS:
            yield Collection(share, [signed[own] for own in pieces.values()])


def fit_calibrations(collections: Sequence[Collection], rng: np.random.Generator) -> Calibrations:
    """Fit one calibration for each size of gallery."""
    shares = np.array([collection.share for collection in collections])
    calibrations = {}
    for size, count in _GALLERIES.items():
        drawn = rng.choice(len(collections), count, p=shares / shares.sum())
        calibrations[size] = fit([trial for index in drawn for trial in _trials(collections[index], size, rng)])
    return calibrations


def _trials(collection: Collection, size: int, rng: np.random.Generator) -> Iterator[Trial]:
    """Enrol the longer of two pieces by each of up to `size` writers, and ask about other pieces."""
    order = rng.permutation(len(collection.writers))
    if rng.random() < _SCHOOLS.get(size, 0):
        order = np.argsort(-collection.likeness[order[0]])
    drawn = (collection.writers[index] for index in rng.permutation(order[: size + _QUESTIONS]))
    writers = [own[rng.permutation(len(own))[:4]] for own in drawn]
    size = min(size, len(writers) - _FEWEST_STRANGERS)
    enrolled = [int(own.quality[:2, 1].argmax()) for own in writers[:size]]
    references = Profiles(
        np.array([own.vectors[piece] for own, piece in zip(writers, enrolled, strict=False)]),
        np.array([own.quality[piece] for own, piece in zip(writers, enrolled, strict=False)]),
    )
    candidates = Candidates(references, np.arange(size))
    for truth, own in enumerate(writers[: min(size, _QUESTIONS)]):
        for piece in range(len(own)):
            if piece != enrolled[truth]:
                yield Trial(candidates.evidence(own[[piece]]), truth)
    for stranger in writers[size:]:
        yield Trial(candidates.evidence(stranger[[0]]), None)
