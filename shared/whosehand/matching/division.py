"""Finds the parts of one page whose writing is unlike the rest, measured against the page's own spread."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Floats
from whosehand.matching.profiles import Labels, Vectors
from whosehand.matching.whitening import unit

Chosen = NDArray[np.bool_]
"""A flag for each phrase."""

GRID = 12, 5
"""The bands and columns of a glance at a page."""

_LEAST_LETTERS = 10
_LEAST_CONTRAST = 1.4  # a page in one hand often has a part that reaches this
_MOST_TRIES, _FEW_TRIES = 10, 2  # cuts
_WORTH_CUTTING = 35  # letters
_DRIFT = 0.005  # a difference that any hand shows between the top of a page and its foot
_MOST_CUTS = 8
_LINE_GAP = 0.8  # sizes between the middles of phrases on different lines, at least
_ALONG_LINE, _ACROSS_LINES = 4.0, 1.0  # the log odds for neighbours being in one hand
_NEAR_ALONG, _NEAR_ACROSS = 7.5, 8.0  # sizes between the phrases of one part, at most
_DAMPING = 3  # a direction is halved if it holds as much of the spread as this many pieces do
_SUREST = 6.0  # no phrase counts for more than these log odds


@dataclass(frozen=True)
class Layout:
    """The phrases of a page. Places are measured along and across its lines, in sizes of its writing."""

    left: Floats
    right: Floats
    middle: Floats
    letters: Floats
    pieces: Vectors
    """The sums of local features over pieces of phrases, each a few letters long."""
    piece_letters: Floats
    phrase_of: Labels
    """For each piece, in rising order."""

    def gaps(self) -> tuple[Floats, Floats]:
        """Measure between every two phrases the space along the lines, negative if they overlap, and that across."""
        along = np.maximum(self.left[:, None], self.left) - np.minimum(self.right[:, None], self.right)
        return along, np.abs(self.middle[:, None] - self.middle)


@dataclass(frozen=True)
class Part:
    """Phrases that lie together, and differ from the rest of their page."""

    phrases: Chosen
    contrast: float
    """The squared distance between the two, as a multiple of what chance gives."""
    difference: float
    """The excess of that for each letter, which does not grow with the amount of writing."""


def unlike_parts(layout: Layout, share: float = 0) -> list[Part]:
    """Find the parts that differ from the page's main writing, the most unlike first. None overlaps another.

    The page is cut wherever the two sides differ most, and so again, until nothing does. Pieces whose writing is much
    the same are then put together. What holds the most letters is the main writing. Only parts that hold a `share`
    of the letters are sought.
    """
    products, letters = _products(layout.pieces, layout.piece_letters), layout.letters
    starts = np.flatnonzero(np.diff(layout.phrase_of, prepend=-1))
    products = np.add.reduceat(np.add.reduceat(products, starts), starts, axis=1)
    ties, is_near = _neighbours(layout)
    waiting, leaves = [np.ones(len(letters), bool)], []
    least = max(_LEAST_LETTERS, share * letters.sum())
    for _ in range(_FEW_TRIES if share else _MOST_TRIES):
        if not waiting:
            break
        among = waiting.pop(0)
        centred = _centred(products, letters, among)
        contrast, seed = _best_rectangle(layout, centred, among)
        if contrast < _LEAST_CONTRAST:
            leaves.append(among)
            continue
        chosen = _refined(centred, letters * among, seed, among, ties)
        lesser = chosen if letters[chosen].sum() < letters[among].sum() / 2 else among & ~chosen
        groups = [group for group in _groups(lesser, is_near) if letters[group].sum() >= _LEAST_LETTERS]
        sides = [among & ~np.any(groups or [lesser], axis=0), *groups]
        waiting += [side for side in sides if letters[side].sum() >= _WORTH_CUTTING]
        leaves += [side for side in sides if letters[side].sum() < _WORTH_CUTTING]
    main, *others = sorted(_joined([*leaves, *waiting], products, letters), key=lambda each: -letters[each].sum())
    groups = [group for other in others for group in _groups(other, is_near) if letters[group].sum() >= _LEAST_LETTERS]
    parts = [_measured(products, letters, group, main) for group in _gathered(groups, main, products, letters, is_near)]
    parts = [part for part in parts if letters[part.phrases].sum() >= least]
    return sorted((part for part in parts if part.contrast >= _LEAST_CONTRAST), key=lambda part: -part.contrast)


def contrast_at_a_glance(sums: Vectors, counts: Labels) -> float:
    """Give the highest contrast between a block of `GRID` and the rest, from the features summed over its cells."""
    blocks, products = _blocks(), _products(sums, counts).astype(np.float32)
    inside = blocks @ counts.astype(np.float32)
    return float((np.vecdot(blocks @ products, blocks) / np.maximum(inside * (1 - inside / counts.sum()), 1)).max())


@cache
def _blocks() -> Vectors:
    """List the blocks that reach a side of `GRID`, each as a row of ones and zeros."""
    bands, columns = (
        [(start <= np.arange(count)) & (np.arange(count) < stop) for start, stop in combinations(range(count + 1), 2)]
        for count in GRID
    )
    cells = [np.outer(down, across).ravel() for down in bands for across in columns if across[0] or across[-1]]
    return np.array([block for block in cells if 8 <= block.sum() <= 0.6 * len(block)], np.float32)


def _products(sums: Vectors, amounts: NDArray[Any]) -> Floats:
    """Give the dot products of how pieces differ from their mean. By chance a piece's square is its letters.

    Each piece counts by its direction alone, so that no blot or flourish can outweigh a line. The few directions in
    which the whole page varies, as with the flow of the ink, are damped.
    """
    letters = amounts.astype(np.float32)[:, None]
    rows = sums - letters * (sums.sum(axis=0) / letters.sum())
    spread = np.sqrt(np.square(rows).sum(axis=0))
    rows = unit(rows / (spread + 0.2 * spread.mean() + 1e-9))
    identity = np.eye(len(rows), dtype=np.float32)
    damping = _DAMPING * max(len(rows) / rows.shape[1], 1)
    pieces = identity - damping * np.linalg.inv(rows @ rows.T + damping * identity)
    weights = np.sqrt(letters / np.maximum(pieces.diagonal()[:, None], 1e-6))
    pieces = _centred(pieces * weights * weights.T, amounts, np.ones(len(rows), bool))
    chance = pieces.trace() / max(letters.sum() - np.square(letters).sum() / letters.sum(), 1e-9)
    return pieces / max(chance, 1e-6)


def _centred(products: NDArray[np.floating], letters: Floats, among: Chosen) -> Floats:
    """Give the products as they are when measured from the mean of some of the rows."""
    weights = among / letters[among].sum()
    with_mean = products @ weights
    shift = np.outer(with_mean - letters * (weights @ with_mean) / 2, letters)
    return products - shift - shift.T


def _joined(leaves: list[Chosen], products: Floats, letters: Floats) -> list[Chosen]:
    """Put sets of phrases together, the most alike first, for as long as they hardly differ."""
    while len(leaves) > 1:
        means = np.array([leaf / letters[leaf].sum() for leaf in leaves])
        gram, shares = means @ products @ means.T, 1 / np.array([letters[leaf].sum() for leaf in leaves])
        squares, chance = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram, shares + shares[:, None]
        excess = (squares - _LEAST_CONTRAST * chance) + np.diag(np.full(len(leaves), np.inf))
        one, other = np.unravel_index(excess.argmin(), excess.shape)
        if excess[one, other] > _DRIFT:
            break
        leaves = [leaves[one] | leaves[other], *(leaf for at, leaf in enumerate(leaves) if at not in (one, other))]
    return leaves


def _gathered(
    groups: list[Chosen], main: Chosen, products: Floats, letters: Floats, is_near: NDArray[np.bool_]
) -> list[Chosen]:
    """Put neighbouring groups together if they are more like each other than either is like the main writing."""
    for one, other in combinations(groups, 2):
        if is_near[one][:, other].any():
            pairs = (one, other), (one, main), (other, main)
            apart, *from_main = (_measured(products, letters, *pair).difference for pair in pairs)
            if apart < min(from_main):
                others = [group for group in groups if group is not one and group is not other]
                return _gathered([one | other, *others], main, products, letters, is_near)
    return groups


def _best_rectangle(layout: Layout, products: Floats, among: Chosen) -> tuple[float, Chosen]:
    """Try every run of lines between every two margins or gutters, and give the one with the highest contrast."""
    total, best = layout.letters[among].sum(), (0.0, among)
    column = np.searchsorted(_cuts(layout, among), (layout.left + layout.right) / 2)
    downwards = np.flatnonzero(among)[np.argsort(layout.middle[among], kind="stable")]
    for first, stop in combinations([*np.unique(column[among]), np.inf], 2):
        inside = downwards[(first <= column[downwards]) & (column[downwards] < stop)]
        starts = np.flatnonzero(np.diff(layout.middle[inside], prepend=-np.inf) > _LINE_GAP)
        edges = np.append(starts, len(inside))
        lines = np.add.reduceat(np.add.reduceat(products[inside], starts)[:, inside], starts, axis=1)
        sums = np.zeros((len(edges), len(edges)))
        sums[1:, 1:] = lines.cumsum(axis=0).cumsum(axis=1)
        running = np.append(0, layout.letters[inside].cumsum())[edges]
        letters, squares = running - running[:, None], sums.diagonal() + sums.diagonal()[:, None] - 2 * sums
        is_enough = np.minimum(letters, total - letters) >= _LEAST_LETTERS
        contrasts = is_enough * squares / np.maximum(letters * (1 - letters / total), 1)
        top, bottom = np.unravel_index(contrasts.argmax(), contrasts.shape)
        if contrasts[top, bottom] > best[0]:
            chosen = np.zeros_like(among)
            chosen[inside[edges[top] : edges[bottom]]] = True
            best = float(contrasts[top, bottom]), chosen
    return best


def _cuts(layout: Layout, among: Chosen) -> Floats:
    """Find where along the lines a block of text may end: where few lines cross, and many do a little way off."""
    left, right = (np.round(2 * edge[among]).astype(np.intp) for edge in (layout.left, layout.right))
    length = right.max() + 2
    crossing = np.cumsum(np.bincount(left, minlength=length) - np.bincount(right + 1, minlength=length))
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(crossing, 24), 49).max(axis=1)
    depth = np.where(crossing <= 0.34 * nearby, nearby - 2.0 * crossing, 0)
    depth[: left.min() + 8] = depth[-8:] = 0
    cuts: list[int] = []
    while depth.max() > 0 and len(cuts) < _MOST_CUTS:
        cuts.append(int(depth.argmax()))
        depth[max(cuts[-1] - 10, 0) : cuts[-1] + 10] = 0
    return np.sort(cuts) / 2


def _neighbours(layout: Layout) -> tuple[Floats, NDArray[np.bool_]]:
    """Give the log odds for each two phrases being in one hand by their places alone, and whether they are near."""
    along, across = layout.gaps()
    on_line = _ALONG_LINE * np.exp(-np.maximum(along, 0) / 5 - (across / 1.8) ** 2)
    stacked = _ACROSS_LINES * np.clip(-along / 10, 0, 2) * np.exp(-((across / 8) ** 2))
    ties = on_line + stacked
    np.fill_diagonal(ties, 0)
    return ties, (along < _NEAR_ALONG) & (across < _NEAR_ACROSS)


def _refined(products: Floats, letters: Floats, seed: Chosen, among: Chosen, ties: Floats) -> Chosen:
    """Move each phrase to the side that its writing and its neighbours speak for, until none moves."""
    chosen = seed.copy()
    for _ in range(3):
        if min(letters[chosen].sum(), letters[among & ~chosen].sum()) < _LEAST_LETTERS:
            return seed
        odds = np.clip(_log_odds(products, letters, chosen, among & ~chosen), -_SUREST, _SUREST)
        sides, before = np.where(chosen, 1.0, -1.0) * among, chosen.copy()
        regrets = -sides * (odds + ties @ sides)
        while regrets[worst := regrets.argmax()] > 1e-6:
            sides[worst] *= -1
            regrets = -sides * (odds + ties @ sides)
        chosen = sides > 0
        if np.array_equal(chosen, before):
            break
    return chosen if min(letters[chosen].sum(), letters[among & ~chosen].sum()) >= _LEAST_LETTERS else seed


def _log_odds(products: Floats, letters: Floats, one: Chosen, other: Chosen) -> Floats:
    """Weigh for each phrase whether it goes with one set or the other, leaving it out of its own."""
    weights = one / letters[one].sum() - other / letters[other].sum()
    likeness = (products @ weights - products.diagonal() * weights) / np.maximum(letters, 1e-9)
    high, low = (np.average(likeness[side], weights=letters[side]) for side in (one, other))
    misses = likeness - np.where(one, high, low)
    variance = np.mean((letters * misses**2)[one | other]) + 1e-9
    return letters * max(high - low, 0) * (likeness - (high + low) / 2) / variance


def _groups(chosen: Chosen, is_near: NDArray[np.bool_]) -> Iterator[Chosen]:
    """Divide phrases into the groups that lie together."""
    left = chosen.copy()
    while left.any():
        group = added = np.arange(len(left)) == left.argmax()
        while added.any():
            added = is_near[added].any(axis=0) & left & ~group
            group = group | added
        left &= ~group
        yield group


def _measured(products: Floats, letters: Floats, part: Chosen, rest: Chosen) -> Part:
    own, others = letters[part].sum(), letters[rest].sum()
    weights, counted = part / own - rest / others, own * others / (own + others)
    contrast = float(counted * weights @ products @ weights)
    return Part(part, contrast, (contrast - 1) / counted)
