"""References made ready for scoring by `strokes`."""

from collections.abc import Collection, Sequence

import numpy as np

from whosehand.matching.adaptation import Adaptation
from whosehand.matching.candidates import STRANGER_ODDS, Candidates
from whosehand.matching.centring import Centring
from whosehand.matching.confidence import judge
from whosehand.matching.copies import copies_among
from whosehand.matching.profiles import Labels, as_one
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking, Reference
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.evidence import likenesses
from whosehand.methods.strokes.tiebreak import Tiebreak, with_texture


class StrokesGallery:
    """Scores writers and references by plain likeness, from -1 to 1, whatever the verdict.

    Likeness is the similarity of the letters' shapes, blended with that of the line's texture. The confidence in the
    likest writer rests on the shapes alone.
    """

    def __init__(self, references: Sequence[Reference]) -> None:
        self.writers, labels = numbered([reference.writer for reference in references])
        _, documents = numbered([reference.document for reference in references])
        signatures = [reference.signature for reference in references]
        pages = profiles(signatures)
        self._centre = Centring.of(pages, labels)
        self._candidates = Candidates(self._centre(pages), labels)
        self._adaptation = Adaptation(self._candidates, documents, shipped().network)
        self._tiebreak = Tiebreak(signatures)

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        """Score a page, or several pages as if they were one."""
        asked = as_one(self._centre(profiles(question)))
        scores = self._candidates.score(shipped().network, asked, without)
        references, writers = scores.similarities, scores.writer_similarities
        if "texture" in question[0]:  # of a page's passages, only the main one has it
            textures = np.where(np.isfinite(references), self._tiebreak.similarities(question), -np.inf)
            writers, references = with_texture(scores, textures, self._candidates.labels, question)
        adapted = self._adaptation.correct(scores.writers, set(self._candidates.labels[list(without)].tolist()))
        return Ranking(writers, references, *judge(adapted, int(writers.argmax()), STRANGER_ODDS))

    def copies(self, signature: Arrays) -> list[int]:
        return copies_among(self._candidates.references, self._centre(profiles([signature]))).tolist()

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        return likenesses(question, reference)


def numbered(names: Sequence[str]) -> tuple[list[str], Labels]:
    """Return the distinct names, sorted, and the place of each given name among them."""
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    return list(places), np.array([places[name] for name in names], np.intp)
