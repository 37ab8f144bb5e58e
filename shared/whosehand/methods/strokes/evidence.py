"""The places on two pages that did most for their score."""

import numpy as np
from numpy.typing import NDArray

from whosehand.ink.handwriting import find_handwriting
from whosehand.matching.profiles import Vectors, spread
from whosehand.methods.protocol import Box, Likeness, Page
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.model import shipped

_WORD = np.array([10, 5])  # the width and height of a crop, in sizes of the writing
_CANDIDATES = 300
_PAIRS = 8


class _Crops:
    """Word-sized crops all over the writing of a page, and what the page's vector loses without each."""

    def __init__(self, page: Page) -> None:
        model, found = shipped(), find_handwriting(page.grey)
        self._turn, described = found.turn, describe_ink(found.upright)
        points, extent = described.points, np.array(found.upright.shape[::-1])
        self._size = np.minimum(np.ceil(_WORD * described.size), extent).astype(np.intp)
        centres = points[spread(len(points), _CANDIDATES)]
        for _ in range(2):  # off the tips of strokes, and onto the middle of the line
            near = self._holding(centres - self._size / 2, points)
            centres = near @ points / near.sum(axis=1, keepdims=True)
        self._corners = np.clip(centres - self._size / 2, 0, extent - self._size).astype(np.intp)
        whole = model.codebook.pool(described.coded)
        held = map(np.flatnonzero, self._holding(self._corners, points))
        parts = np.array([model.codebook.pool(described.coded[each]) for each in held])
        self.vector: Vectors = model.vectors(whole[None], described.amount)[0]
        self.losses: Vectors = self.vector - model.vectors(whole - parts, described.amount)

    def _holding(self, corners: NDArray[np.number], points: NDArray[np.float64]) -> NDArray[np.bool_]:
        offsets = points - corners[:, None]
        return ((offsets >= 0) & (offsets < self._size)).all(axis=-1)

    def weightiest(self, other: Vectors, most: int) -> list[int]:
        """Choose crops that do not overlap, by how much the cosine with `other` falls without them."""
        chosen: list[int] = []
        for crop in np.argsort(-self.losses @ other):
            if (np.abs(self._corners[chosen] - self._corners[crop]) >= self._size).any(axis=1).all():
                chosen.append(int(crop))
        return chosen[:most]

    def box(self, crop: int) -> Box:
        (x, y), (width, height) = self._corners[crop].tolist(), self._size.tolist()
        return self._turn.box_as_scanned((x, y, width, height))


def likenesses(question: Page, reference: Page) -> list[Likeness]:
    """Find pairs of crops, the weightiest first.

    A weight is how much the pages' cosine falls without the question's crop.

    Its counterpart is the one, among the reference's weightiest, that pulls its page's vector most nearly the same way.
    """
    here, there = _Crops(question), _Crops(reference)
    free = there.weightiest(here.vector, _PAIRS)
    pairs = []
    for crop in here.weightiest(there.vector, len(free)):
        partner = free.pop(int(np.argmax(there.losses[free] @ here.losses[crop])))
        pairs.append(Likeness(here.box(crop), there.box(partner), float(here.losses[crop] @ there.vector)))
    return [pair for pair in pairs if pair.weight > 0]
