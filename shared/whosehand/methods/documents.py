"""Judges a document from all its pages together, and lets no one name stand if they disagree."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from whosehand.errors import PageFailed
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


def rank_document(gallery: Gallery, pages: Sequence[Arrays], without: Collection[int] = ()) -> DocumentRanking:
    """Score the pages as one, and then each alone.

    A page that is named as another writer's leaves the document unnamed. The chance that the nearest writer wrote all
    of it is then at most the chance that this page was named wrongly.
    """
    pooled = gallery.rank(pages, without)
    alone = [_alone(gallery, page, without) for page in pages]
    nearest = int(pooled.writers.argmax())
    against = [page.confidence for page in alone if page and page.identified and page.nearest != nearest]
    if against:
        pooled = replace(pooled, identified=False, confidence=min(pooled.confidence, 1 - max(against)))
    return DocumentRanking(pooled, alone, bool(against))


def _alone(gallery: Gallery, page: Arrays, without: Collection[int]) -> PageAlone | None:
    try:
        ranking = gallery.rank([page], without)
    except PageFailed:
        return None
    return PageAlone(int(ranking.writers.argmax()), ranking.confidence, ranking.identified)
