"""Judges a document from all its pages together, and lets no one name stand if they disagree."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from whosehand.errors import PageFailed
from whosehand.matching.confidence import NAMING_THRESHOLD
from whosehand.methods.protocol import Arrays, Gallery, Ranking


class PageAlone(NamedTuple):
    """What one page of a document says by itself. `nearest` is an index into the gallery's writers."""

    nearest: int
    confidence: float
    identified: bool


class DocumentRanking(NamedTuple):
    """A document's ranking, and each of its pages' own answers; None for a page that cannot be compared."""

    ranking: Ranking
    pages: list[PageAlone | None]
    disagrees: bool
    """A page is named as the work of another writer than the nearest."""
    may_disagree: bool
    """Together the pages would be named, but one of them is nearer to another writer."""


def rank_document(gallery: Gallery, pages: Sequence[Arrays], without: Collection[int] = ()) -> DocumentRanking:
    """Score the pages as one, and then each alone.

    The chance that the nearest writer wrote all of it is at most the chance that no one page is another writer's. So
    a page that speaks for another lowers the confidence, and one that is named as another's leaves no name.
    """
    pooled = gallery.rank(pages, without)
    alone = [_alone(gallery, page, without) for page in pages]
    nearest = int(pooled.writers.argmax())
    against = [page for page in alone if page and page.nearest != nearest]
    disagrees = any(page.identified for page in against)
    at_most = 1 - max((page.confidence for page in against), default=0)
    identified = pooled.identified and not disagrees and at_most >= NAMING_THRESHOLD
    ranking = replace(pooled, identified=identified, confidence=min(pooled.confidence, at_most))
    return DocumentRanking(ranking, alone, disagrees, may_disagree=pooled.identified and bool(against))


def _alone(gallery: Gallery, page: Arrays, without: Collection[int]) -> PageAlone | None:
    try:
        ranking = gallery.rank([page], without)
    except PageFailed:
        return None
    return PageAlone(int(ranking.writers.argmax()), ranking.confidence, ranking.identified)
