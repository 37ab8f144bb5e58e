"""References made ready for scoring by `strokes`."""

from collections.abc import Collection, Sequence

import numpy as np

from whosehand.matching.adaptation import Adaptation
from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import judge
from whosehand.matching.profiles import Labels
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.evidence import likenesses
from whosehand.methods.strokes.tiebreak import Tiebreak

_STRANGER_ODDS = 1 / 3  # with many writers enrolled, one page in four is expected to be by none of them


class StrokesGallery:
    """Scores are natural logarithms of likelihood ratios: above 0 speaks for the writer, below 0 against.

    Where they name nobody, the `Tiebreak` is added to them.
    """

    def __init__(self, references: Sequence[Reference]) -> None:
        self.writers, labels = numbered([reference.writer for reference in references])
        _, documents = numbered([reference.document for reference in references])
        signatures = [reference.signature for reference in references]
        self._candidates = Candidates(profiles(signatures), labels)
        self._adaptation = Adaptation(self._candidates, documents, shipped().calibrations)
        self._tiebreak = Tiebreak(signatures)

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        (signature,) = question
        writers, references = self._candidates.log_ratios(shipped().calibrations, profiles(question), without)
        adapted = self._adaptation.correct(writers, set(self._candidates.labels[list(without)].tolist()))
        _, named = judge(adapted, odds=_STRANGER_ODDS)
        if not named:
            references = references + self._tiebreak.scores(signature)
            writers = self._candidates.by_writer(references)
        return Ranking(writers, references, *judge(adapted, int(writers.argmax()), _STRANGER_ODDS))

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        return likenesses(question, reference)


def numbered(names: Sequence[str]) -> tuple[list[str], Labels]:
    """The distinct names, sorted, and the place of each given name among them."""
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    return list(places), np.array([places[name] for name in names], np.intp)
