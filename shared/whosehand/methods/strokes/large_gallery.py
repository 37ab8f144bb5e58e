"""More references than memory holds, made ready for scoring by `strokes`."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

import numpy as np

from whosehand.matching.adaptation import Adaptation
from whosehand.matching.candidates import STRANGER_ODDS, Candidates, highest
from whosehand.matching.centring import Centring
from whosehand.matching.confidence import judge
from whosehand.matching.copies import copies_among
from whosehand.matching.first_pass import Codes, differing_bits, signs_of
from whosehand.matching.profiles import Labels, Profiles, as_one
from whosehand.matching.shortlist import ManyCandidates, Shortlist
from whosehand.methods.protocol import Arrays, Likeness, Page, Ranking
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.methods.strokes.evidence import likenesses
from whosehand.methods.strokes.tiebreak import Tiebreak, with_texture

_NEAR_WRITERS = 64  # by the signs alone
_NEAR_EACH = 12  # references of each of those
_WRITERS = 16  # who are scored in full
_TEXTURES_EACH = 4
_COPIES = 64


class Cohort:
    """What is learnt from a few references of some writers, who stand for all. Few changes touch it."""

    def __init__(self, pages: Profiles, labels: Labels, documents: Labels, signatures: Sequence[Arrays]) -> None:
        self.centre = Centring.of(pages, labels)
        self.candidates = Candidates(self.centre(pages), labels)
        self.adaptation = Adaptation(self.candidates, documents, shipped().network)
        self.tiebreak = Tiebreak(signatures)


class LargeGallery:
    """Scores as `StrokesGallery` does, but only the writers and references that come near. The others get -inf.

    Args:
        signs: `signs_of` the references, in pieces.
        signatures: Fetches the references at some indices.
    """

    def __init__(
        self,
        writers: Sequence[str],
        many: ManyCandidates,
        cohort: Cohort,
        signs: Sequence[Codes],
        signatures: Callable[[Labels], Sequence[Arrays]],
    ) -> None:
        self.writers, self._many, self._cohort, self._signatures = writers, many, cohort, signatures
        self._bits = lru_cache(1)(
            lambda page: np.concatenate([differing_bits(piece, np.frombuffer(page, np.uint8)) for piece in signs])
        )

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        """Score a page, or several pages as if they were one."""
        many, pages, hidden = self._many, profiles(question), np.fromiter(without, np.intp)
        listed = Shortlist(many, as_one(self._cohort.centre(pages)), self._near(as_one(pages), hidden), _WRITERS)
        scores, unlisted = listed.score(shipped().network, hidden)
        references, writers = scores.similarities, scores.writer_similarities
        if "texture" in question[0]:
            by_writer = np.lexsort((-references, listed.labels))
            ranks = np.arange(len(by_writer)) - np.searchsorted(listed.labels[by_writer], listed.labels[by_writer])
            best, textures = by_writer[ranks < _TEXTURES_EACH], np.full(len(references), -np.inf)
            textures[best] = self._cohort.tiebreak.similarities(question, self._signatures(listed.references[best]))
            writers, references = with_texture(scores, textures, listed.labels, question)
        own = set(np.flatnonzero(np.isin(many.in_cohort, many.by_writer.labels[hidden])).tolist())
        adapted = self._cohort.adaptation.correct(np.append(scores.writers, unlisted), own)
        everyone = np.append(adapted[: len(writers)], np.resize(adapted[len(writers) :], many.count - len(writers)))
        of_writers, of_references = np.full(many.count, -np.inf), np.full(len(many.by_writer.labels), -np.inf)
        of_writers[listed.writers], of_references[listed.references] = writers, references
        return Ranking(of_writers, of_references, *judge(everyone, int(writers.argmax()), STRANGER_ODDS))

    def copies(self, signature: Arrays) -> list[int]:
        page = profiles([signature])
        bits = self._bits(signs_of(page.vectors).tobytes())
        near = np.flatnonzero(bits <= np.partition(bits, last := min(_COPIES, len(bits) - 1))[last])
        return near[copies_among(self._many.fetch(near), self._cohort.centre(page))].tolist()

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        return likenesses(question, reference)

    def _near(self, page: Profiles, hidden: Labels) -> Labels:
        """Find the nearest shown references of the nearest writers, going by their signs."""
        by_writer, nearness = self._many.by_writer, -self._bits(signs_of(page.vectors).tobytes()).astype(np.float64)
        nearness[hidden] = -np.inf
        writers = np.argsort(-highest(nearness, by_writer.labels, self._many.count), kind="stable")[:_NEAR_WRITERS]
        theirs = map(by_writer.of, writers.tolist())
        near = np.concatenate([own[np.argsort(-nearness[own], kind="stable")[:_NEAR_EACH]] for own in theirs])
        return np.sort(near[np.isfinite(nearness[near])])
