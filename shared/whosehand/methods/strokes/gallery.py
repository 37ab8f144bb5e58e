"""References made ready for scoring by `strokes`."""

from collections.abc import Collection, Sequence

import numpy as np

from whosehand.matching.adaptation import Adaptation
from whosehand.matching.candidates import STRANGER_ODDS, Candidates
from whosehand.matching.confidence import judge
from whosehand.matching.copies import copies_among
from whosehand.matching.profiles import Labels
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.evidence import likenesses
from whosehand.methods.strokes.tiebreak import Tiebreak

_COSINE_WORTH = 30


class StrokesGallery:
    """References are scored by plain likeness, in shapes and in texture.

    Where a writer is named, writers' scores are natural logarithms of likelihood ratios. Where nobody is, those mostly
    tell which references stand apart from the rest, so the writers are put in order of plain likeness too.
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
        scores = self._candidates.score(shipped().calibrations, profiles(question), without)
        references = _COSINE_WORTH * scores.cosines + self._tiebreak.scores(signature)
        adapted = self._adaptation.correct(scores.writers, set(self._candidates.labels[list(without)].tolist()))
        _, named = judge(adapted, odds=STRANGER_ODDS)
        writers = scores.writers if named else self._candidates.by_writer(references)
        return Ranking(writers, references, *judge(adapted, int(writers.argmax()), STRANGER_ODDS))

    def copies(self, signature: Arrays) -> list[int]:
        return copies_among(self._candidates.references, profiles([signature])).tolist()

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        return likenesses(question, reference)


def numbered(names: Sequence[str]) -> tuple[list[str], Labels]:
    """The distinct names, sorted, and the place of each given name among them."""
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    return list(places), np.array([places[name] for name in names], np.intp)
