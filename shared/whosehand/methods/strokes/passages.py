"""Divides a page's handwriting into passages, each in one hand. docs/passages.md explains how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink.areas import find_areas
from whosehand.ink.contrast import Grey, as_positive
from whosehand.ink.handwriting import SMALLEST, Handwriting, find_handwriting
from whosehand.ink.margins import faint_notes
from whosehand.ink.patches import Patch, is_handwriting, joined
from whosehand.ink.phrases import find_phrases
from whosehand.ink.turning import Turn
from whosehand.matching.division import contrast_at_a_glance, unlike_parts
from whosehand.methods.protocol import BOXES, TURNED, Arrays, Box, Page
from whosehand.methods.strokes.calibration import profiles
from whosehand.methods.strokes.descriptors import Descriptors, describe_ink
from whosehand.methods.strokes.layout import grid_of, layout_of
from whosehand.methods.strokes.model import shipped
from whosehand.methods.strokes.stored_passages import MOST_PASSAGES, MOST_WITH_A_SIGNATURE, as_arrays

_LEAST_LETTERS = 5
_COLUMN = 40  # letters: with fewer, a passage is a note, and keeps its own box
_PLAINLY_WRITING = 100  # letters
_SHORTEST = 13  # sizes: a flourish or an initial is shorter
_WORTH_DIVIDING = 2.8  # the contrast at a glance
_FAIR_SHARE = 0.15  # of a page: less than this in another hand hardly moves its signature
_PLAINLY_TWO = 0.25  # the highest kinship at which a page's own signature leaves a part out
_DOMINANT = 1.3  # times the letters of the second hand
_MOST_PARTS = 6
_ONE_HAND = 0.55  # the kinship from which two pieces of writing are always taken for one hand
_SMALL_SHARE = 0.2  # of a page: with less than this in other hands, the main hand's size was measured well enough


@dataclass(frozen=True, eq=False)
class _Passage:
    """The ink of one hand, on the upright page."""

    patch: Patch
    size: float
    signature: Arrays

    @property
    def amount(self) -> float:
        return float(self.signature["amount"])


@dataclass(frozen=True)
class _Proposal:
    """Ink that may be in another hand than the main one: it is, if their kinship is below the bar."""

    patch: Patch
    described: Descriptors
    bar: float


@dataclass(frozen=True)
class _Written:
    """A page's handwriting, described as one hand."""

    found: Handwriting
    described: Descriptors


def sign_main_hand(page: Page) -> tuple[Arrays, NDArray[np.bool_]]:
    """Sign a page by its main hand alone, less the texture, and give that hand's upright ink.

    The page is divided only if a glance suggests a second hand, which must therefore hold a fair share of it.
    It stays whole unless the two are plainly different people, and one has clearly written more. Otherwise a text and
    its commentary would each be the main hand of some of a manuscript's pages, and those pages would not match.
    Raises `TooLittleWriting`.
    """
    written = page.once(_written)
    is_mixed = written.described.amount > 50 and (contrast_at_a_glance(*grid_of(written.described)) > _WORTH_DIVIDING)
    parts = _parts(page, written.found.upright, written.described, _FAIR_SHARE) if is_mixed else []
    passages = _divided(written, [_stricter(part, written.described.amount) for part in parts if part])
    if passages and passages[0].amount < _DOMINANT * passages[1].amount:
        passages = []
    main = passages[0].patch if passages else Patch(written.found.upright)
    passages = passages[:MOST_WITH_A_SIGNATURE] or [
        _Passage(main, written.described.size, written.described.signature())
    ]
    signatures = as_arrays([passage.signature for passage in passages])
    boxes = [_box(written, passage.patch, passage.size) for passage in passages]
    return {**signatures, BOXES: np.array(boxes), TURNED: np.array(written.found.turn.degrees)}, main.ink


def find_passages(page: Page) -> Arrays:
    """Divide a page into its hands, with a close look at its margins. `signatures_of` reads the result.

    Raises `TooLittleWriting`.
    """
    written = page.once(_written)
    ink, size = written.found.upright, written.described.size
    notes = faint_notes(page.once(_upright), ink, size)
    proposals = [_proposal(page, note, _ONE_HAND) for note in notes]
    ink = _without(ink, [each.patch for each in proposals if each])
    if ink.any():
        proposals += _parts(page, ink, describe_ink(ink, whole=True, pared=False))
    if not (passages := _divided(written, proposals)[:MOST_PASSAGES]):
        return {BOXES: np.array([_box(written, Patch(written.found.upright), size)])}
    boxes = [_box(written, passage.patch, passage.size) for passage in passages]
    return {**as_arrays([passage.signature for passage in passages]), BOXES: np.array(boxes)}


def _written(page: Page) -> _Written:
    found = find_handwriting(page.grey)
    return _Written(found, describe_ink(found.upright))


def _upright(page: Page) -> Grey:
    return page.once(_written).found.turn.upright(as_positive(page.grey))


def _parts(page: Page, ink: NDArray[np.bool_], described: Descriptors, share: float = 0) -> list[_Proposal | None]:
    """Propose the parts of some ink that are unlike the rest, and hold at least a `share` of it."""
    phrases = find_phrases(ink, described.size)
    numbers, phrase_of = np.unique(phrases.at(described.points), return_inverse=True)
    parts = unlike_parts(layout_of(described, phrase_of), share)
    return [
        _proposal(page, phrases.ink_of(ink, numbers[part.phrases]), _bar(part.contrast)) for part in parts[:_MOST_PARTS]
    ]


def _bar(contrast: float) -> float:
    """Give the kinship below which a part is in another hand. Scribes who were trained alike need a sharp contrast."""
    return float(np.clip(0.35 + 0.19 * (contrast - 2), 0.2, _ONE_HAND))


def _stricter(part: _Proposal, letters: float) -> _Proposal:
    """Ask more of a part that is to be left out of a page's signature, and the more the less harm it does there."""
    return replace(part, bar=min(part.bar, _PLAINLY_TWO, 0.8 * part.described.amount / letters))


def _proposal(page: Page, patch: Patch, bar: float) -> _Proposal | None:
    """Describe some ink by itself, in its own size and the right way up. Less than a word or two is not judged."""
    if not patch.ink.any():
        return None
    ink, (x, _, width, height), grey, turn = patch.ink, patch.box(), page.once(_upright), 0
    if height > 1.3 * width and min(ink.shape) >= SMALLEST:  # a note may run up or down its margin
        turn = find_areas(np.ascontiguousarray(grey[patch.window])).turns
        ink = Turn(turn, ink.shape).upright(ink)
    try:
        described = describe_ink(ink)
    except TooLittleWriting:
        return None
    size, length = described.size, height if turn % 2 else width
    is_facing = min(x, grey.shape[1] - x - width) < size and width < height / 2 and not turn
    if described.amount < _LEAST_LETTERS or length < _SHORTEST * size or is_facing:
        return None
    is_plain = described.amount > _PLAINLY_WRITING and page.once(_written).found.upright[patch.window][patch.ink].all()
    return _Proposal(patch, described, bar) if is_plain or is_handwriting(grey, patch, size) else None


def _divided(written: _Written, proposed: Sequence[_Proposal | None]) -> list[_Passage]:
    """Let the writing decide on proposals. Gives the passages, the fullest first, or none for a page in one hand."""
    proposals, whole = [each for each in proposed if each], written.described
    held = [each.patch.holds(whole.points, whole.size / 2) for each in proposals]
    if not proposals or (rest := ~np.any(held, axis=0)).mean() < 0.1:
        return []
    halves = np.array([whole.halves(rest), *(each.described.halves() for each in proposals)])
    amounts = [whole.amount * rest.mean(), *(each.described.amount for each in proposals)]
    main, *signatures = shipped().signatures(halves, amounts)
    kept = [at for at, each in enumerate(proposals) if _kinship(main, signatures[at]) < each.bar]
    if not kept:
        return []
    others = [_Passage(proposals[at].patch, proposals[at].described.size, signatures[at]) for at in kept]
    ink, size = _without(written.found.upright, [other.patch for other in others]), whole.size
    rest = ~np.any([held[at] for at in kept], axis=0)
    if rest.mean() < 1 - _SMALL_SHARE:
        try:
            alone = describe_ink(ink)
        except TooLittleWriting:
            return []
        main, size = alone.signature(), alone.size
    elif len(kept) < len(proposals):
        main = whole.signature(rest)
    passages = [_Passage(Patch(ink), size, main), *_columns_joined(others, whole.points[rest])]
    return sorted(passages, key=lambda passage: -passage.amount)


def _kinship(one: Arrays, other: Arrays) -> float:
    """Give the similarity of two signatures as a share of what one sitting would give: near 0 for strangers."""
    pair = profiles([one, other])
    return float(pair.vectors[0] @ pair.vectors[1] / np.sqrt(pair.reliability.prod()))


def _columns_joined(passages: list[_Passage], main_points: NDArray[np.float64]) -> list[_Passage]:
    """Make one passage of any two in one hand that fill the box round both, as two columns do."""
    for one, other in combinations(passages, 2):
        if min(one.amount, other.amount) >= _COLUMN and _kinship(one.signature, other.signature) > _ONE_HAND:
            both = joined(one.patch, other.patch)
            x, y, width, height = both.box()
            inside = ((main_points > (x, y)) & (main_points < (x + width, y + height))).all(axis=1)
            filled = sum(np.prod(each.patch.box()[2:]) for each in (one, other)) / (width * height)
            if filled > 0.6 and inside.mean() < 0.03:
                described = describe_ink(both.ink)
                rest = [each for each in passages if each not in (one, other)]
                return _columns_joined([_Passage(both, described.size, described.signature()), *rest], main_points)
    return passages


def _without(ink: NDArray[np.bool_], patches: Sequence[Patch]) -> NDArray[np.bool_]:
    left = ink.copy() if patches else ink
    for patch in patches:
        left[patch.window] &= ~patch.thickened()
    return left


def _box(written: _Written, patch: Patch, size: float) -> Box:
    """Give the box round some ink as it lies in the scan, with a little paper on each side."""
    x, y, width, height = patch.box(1 + int((patch.ink.size / 200_000) ** 0.5))
    rows, columns = written.found.upright.shape
    room = round(size / 2)
    left, top = max(x - room, 0), max(y - room, 0)
    right, bottom = min(x + width + room, columns), min(y + height + room, rows)
    return written.found.turn.box_as_scanned((left, top, right - left, bottom - top))
