"""Where a page has handwriting and where print, and which way up it lies."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.contrast import Grey
from whosehand.ink.networks import HANDWRITING, OTHER, PRINT
from whosehand.ink.page_parts import letterhead_rows, without_doubtful_islands, without_facing_page
from whosehand.ink.views import Floats, Overview, Viewer

_CLOSEUPS = 40  # at most, for what looks like handwriting from afar, and again for what looks like print
_PLACE = 3.5  # pitches: close-ups are about this far apart, if there are few enough places for that
_AFAR = 0.15  # all the close-ups of a page together count for this much of one that is right at a place
_SUREST = 6.0  # no single look counts for more than these log odds
_PRINT_ODDS = 0.4  # handwriting gets the benefit of the doubt, since a lost page is the worse mistake
_SAME_KIND = 2.5  # Gothic type and book hands are close, so a place within these log odds of its page goes with it
_PRINTED_PAGE = 1.2  # pages of print have log odds of 2 and more, and the neatest hands come close to 1
_PRINT_AMONG_WRITING = 1.5  # the log odds from which a place is print on a page that is mostly handwritten
_DOUBTFUL = 1.5  # below these mean log odds of being text, a page may be noise or show-through
_SHOW_THROUGH = 2.5  # the log odds that it loses if it reads better in a mirror
_TURN_ODDS = 0.35  # the mean log odds against upright at which a full page is turned
_ONE_LINE = 450  # square pitches


@dataclass(frozen=True)
class Areas:
    """Each map has a value for every cell of a grid over the page as it was scanned."""

    handwriting: Floats
    """The probability of handwriting."""
    printed: Floats
    """The probability of print or typescript."""
    pitch: Floats
    """Pixels from one stroke to the next."""
    cell: tuple[float, float]
    """The width and height of a cell in pixels."""
    turns: int
    """By how many quarter turns anticlockwise the handwriting lies turned."""

    def extent(self, chances: Floats) -> float:
        """The area in which one of the maps says yes, in square pitches. A letter takes ten to twenty."""
        return _extent(chances, self.pitch, self.cell)


def find_areas(grey: Grey) -> Areas:
    """Sort the places of a page (dark ink on light paper). The overview proposes, and close-ups decide."""
    viewer = Viewer(grey)
    view = viewer.overview()
    looks_printed = view.chances[PRINT] > view.chances[HANDWRITING]
    text = view.text > 0.3
    cells = np.concatenate([_places(view, text & ~looks_printed), _places(view, text & looks_printed)])
    if not len(cells):
        return Areas(np.zeros_like(view.pitch), np.zeros_like(view.pitch), view.pitch, view.cell, 0)
    at = cells[:, 0], cells[:, 1]
    centres, pitches = (cells[:, ::-1] + 0.5) * view.cell, view.pitch[at]
    kinds, turnings = viewer.closeups(centres, pitches)
    real = _is_text(kinds)
    if real.mean() < _DOUBTFUL:
        if _has_no_lines(turnings[real > 0]):
            real[:] = -_SUREST
        elif _reads_better((kinds, turnings), viewer.closeups(centres, pitches, mirrored=True)):
            real -= _SHOW_THROUGH
    reach = 4 * float(np.median(pitches)) / view.cell[0]
    chances = view.text * _chance(2 * _spread(real, cells, looks_printed, (reach, reach)) + 2)

    page_turns = _turns(turnings[real > 0], _extent(chances, view.pitch, view.cell))
    along_lines = (1.75 * reach, reach / 2) if page_turns % 2 else (reach / 2, 1.75 * reach)
    from_afar = _log_odds(np.log(view.chances[PRINT] + 1e-6), np.log(view.chances[HANDWRITING] + 1e-6))
    close_up = _spread(_log_odds(kinds[:, PRINT], kinds[:, HANDWRITING]), cells, looks_printed, along_lines)
    is_print = _is_print(0.3 * _averaged(from_afar, view.text, reach / 2) + close_up, view.text * text / view.pitch**2)
    letters = view.cell[0] * view.cell[1] / view.pitch**2 * (chances > 0.5)
    upright = (np.rot90(each, -page_turns) for each in (letters, is_print))
    np.rot90(is_print, -page_turns)[: letterhead_rows(*upright)] = 1

    handwriting = without_doubtful_islands(chances * (1 - is_print), reach / 4)
    turns = _turns(turnings[(real > 0) & (is_print[at] < 0.5)], _extent(handwriting, view.pitch, view.cell))
    handwriting = np.rot90(without_facing_page(np.rot90(handwriting, -turns)), turns)
    return Areas(handwriting, chances * is_print, view.pitch, view.cell, turns)


def _is_text(kinds: Floats) -> Floats:
    """For each close-up, the log odds that it shows text of either kind."""
    return _log_odds(np.logaddexp(kinds[:, HANDWRITING], kinds[:, PRINT]), kinds[:, OTHER])


def _has_no_lines(turnings: Floats) -> bool:
    """Whether many close-ups cannot agree even on whether the lines run across or down: so it is with noise."""
    return len(turnings) >= 10 and abs(np.exp(turnings[:, ::2]).sum(axis=1).mean() - 0.5) < 0.12


def _reads_better(as_scanned: tuple[Floats, Floats], mirrored: tuple[Floats, Floats]) -> bool:
    """Whether close-ups look more like text in a mirror, and more clearly one way up: so does show-through."""
    before, after = (
        _is_text(kinds).mean() + 5 * np.exp(turns).mean(0).max() for kinds, turns in (as_scanned, mirrored)
    )
    return bool(after > before + 0.3)


def _is_print(log_odds: Floats, letters: Floats) -> Floats:
    """The probability that text is print, from the log odds of each place and from what most of the page is."""
    some = letters > 0
    page = float(np.quantile(log_odds[some], 0.5, weights=letters[some], method="inverted_cdf"))
    with_page = np.abs(log_odds - page) < _SAME_KIND
    if page < _PRINTED_PAGE:
        page = min(page, 0)
        with_page |= log_odds < _PRINT_AMONG_WRITING
    return _chance(4 * (np.where(with_page, page, log_odds) - _PRINT_ODDS))


def _places(view: Overview, among: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The row and column of inked cells that are spread evenly over the letters within `among`."""
    cells = np.argwhere(among)
    if not len(cells):
        return cells
    shares = view.cell[0] * view.cell[1] / (_PLACE * view.pitch[among]) ** 2
    count = int(np.clip(shares.sum(), 2, _CLOSEUPS))
    running = np.cumsum(shares * (view.inked[among] ** 2 + 1e-4))
    return cells[np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])]


def _spread(
    values: Floats, cells: NDArray[np.intp], looks_printed: NDArray[np.bool_], reach: tuple[float, float]
) -> Floats:
    """For every cell, the mean of the close-ups near it, or else of all that looked the same from afar.

    `reach` says what is near, in cells down and across. A close-up that looked otherwise from afar counts for less.
    """
    spread = np.zeros(looks_printed.shape, np.float32)
    down, across = (_nearness(spread.shape[axis], cells[:, axis], reach[axis]) for axis in (0, 1))
    for kind in (False, True):
        if (own := looks_printed[cells[:, 0], cells[:, 1]] == kind).any():
            near = np.where(own, down, down / 2)
            mean = ((near * values) @ across.T + _AFAR * values[own].mean()) / (near @ across.T + _AFAR)
            np.copyto(spread, mean, where=looks_printed == kind, casting="same_kind")
    return spread


def _nearness(size: int, places: NDArray[np.intp], reach: float) -> Floats:
    """A bell round each place, of shape (size, places). Its tails stop short of the tiny numbers that are slow."""
    distances = np.minimum(np.abs(np.arange(size)[:, None] - places) / reach, 6)
    return np.exp(-0.5 * distances**2).astype(np.float32)


def _turns(turnings: Floats, extent: float) -> int:
    """Upright, unless the close-ups agree on another way: the more clearly, the less writing there is."""
    if not len(turnings) or not extent:
        return 0
    support = turnings.mean(axis=0)
    return int(support.argmax()) if support.max() - support[0] > _TURN_ODDS + _ONE_LINE / extent else 0


def _extent(chances: Floats, pitch: Floats, cell: tuple[float, float]) -> float:
    return float((cell[0] * cell[1] / pitch[chances > 0.5] ** 2).sum())


def _averaged(values: Floats, weights: Floats, reach: float) -> Floats:
    total, weight = (cv2.GaussianBlur(each, (0, 0), max(reach, 0.5)) for each in (values * weights, weights))
    return np.asarray(total / (weight + 1e-6), np.float32)


def _log_odds(one: Floats, other: Floats) -> Floats:
    return np.clip(one - other, -_SUREST, _SUREST)


def _chance(log_odds: NDArray[np.floating]) -> Floats:
    return (1 / (1 + np.exp(-log_odds))).astype(np.float32)
