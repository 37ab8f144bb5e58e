"""A correction to the shipped calibration, learnt from the user's own labelled pages."""

from collections.abc import Collection

import numpy as np

from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibration, Floats, Trial, fit
from whosehand.matching.network import Network
from whosehand.matching.profiles import Labels, spread

LEAST_WRITERS = 8
"""How many writers need references from two or more documents before anything is learnt."""

_MOST_WRITERS = 100
_DOCUMENTS_EACH = 4
_MOST_QUESTIONS = 150
_UNCHANGED = Calibration((1.0,), 0.0)
_FIRMNESS = 5.0


class Adaptation:
    """Asks about references twice: with their own document set aside, and as strangers, with their writer set aside.

    Pages of one document are never matched with each other, since that is easier than the questions to come.
    """

    def __init__(self, candidates: Candidates, documents: Labels, network: Network) -> None:
        self._trials: list[tuple[int, Trial]] = []
        chosen = _sample(candidates.labels, documents)
        writers, labels, sizes = np.unique(candidates.labels[chosen], return_inverse=True, return_counts=True)
        if np.count_nonzero(sizes > 1) >= LEAST_WRITERS:
            sample, documents = Candidates(candidates.references[chosen], labels), documents[chosen]
            askable = np.flatnonzero(sizes[labels] > 1)
            for index in askable[spread(len(askable), _MOST_QUESTIONS)]:
                own = labels[index]
                for hidden in (documents == documents[index], labels == own):
                    ratios = sample.score(network, sample.references[[index]], np.flatnonzero(hidden)).writers
                    present = np.isfinite(ratios)
                    truth = int(present[:own].sum()) if present[own] else None
                    self._trials.append((writers[own], Trial(ratios[present, None], truth)))
        self._correction = self._fit(())

    def correct(self, log_ratios: Floats, ignoring: Collection[int] = ()) -> Floats:
        """Rescale writers' log ratios, keeping their order. Questions by the writers `ignoring` lend nothing."""
        return (self._fit(ignoring) if ignoring else self._correction).log_ratios(log_ratios[:, None])

    def _fit(self, ignoring: Collection[int]) -> Calibration:
        kept = [(writer, trial) for writer, trial in self._trials if writer not in ignoring]
        if len({writer for writer, _ in kept}) < LEAST_WRITERS:
            return _UNCHANGED
        fitted = fit([trial for _, trial in kept], _UNCHANGED, _FIRMNESS)
        return Calibration((max(fitted.weights[0], 0.0),), fitted.bias)


def _sample(labels: Labels, documents: Labels) -> Labels:
    """Choose one reference from each of a few documents, of a limited number of writers, those with several first."""
    by_writer: dict[int, dict[int, int]] = {}
    for index, (writer, document) in enumerate(zip(labels.tolist(), documents.tolist(), strict=True)):
        by_writer.setdefault(writer, {}).setdefault(document, index)
    writers = sorted(by_writer.values(), key=lambda firsts: len(firsts) == 1)[:_MOST_WRITERS]
    return np.array([index for firsts in writers for index in list(firsts.values())[:_DOCUMENTS_EACH]])
