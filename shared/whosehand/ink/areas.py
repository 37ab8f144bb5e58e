"""Where a page has handwriting and where print, and which way up it lies."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.ink.contrast import Grey
from whosehand.ink.networks import HANDWRITING, OTHER, PRINT
from whosehand.ink.views import Floats, Overview, Viewer

_CLOSEUPS = 40  # at most, for what looks like handwriting from afar, and again for what looks like print
_PLACE = 3.5  # pitches: close-ups are about this far apart, if there are few enough places for that
_SUREST = 6.0  # no single look counts for more than these log odds
_PRINT_ODDS = 0.4  # handwriting gets the benefit of the doubt, since a lost page is the worse mistake
_SAME_KIND = 2.5  # Gothic type and book hands are close, so a place within these log odds of its page goes with it
_TURN_ODDS = 0.35  # the mean log odds against upright at which a full page is turned
_ONE_LINE = 450  # square pitches
_FACING_WIDTH = 0.14  # of the scan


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
    kinds, turnings = viewer.closeups((cells[:, ::-1] + 0.5) * view.cell, view.pitch[at])
    real = _log_odds(np.logaddexp(kinds[:, HANDWRITING], kinds[:, PRINT]), kinds[:, OTHER])
    typeset = _log_odds(kinds[:, PRINT], kinds[:, HANDWRITING])
    reach = 4 * float(np.median(view.pitch[at])) / view.cell[0]

    from_afar = _log_odds(np.log(view.chances[PRINT] + 1e-6), np.log(view.chances[HANDWRITING] + 1e-6))
    from_afar = _averaged(from_afar, view.text, reach / 2)
    local = 0.3 * from_afar + _spread(typeset, cells, looks_printed, reach)
    page = np.average(local, weights=view.text * text / view.pitch**2)
    is_print = _chance(4 * (np.where(np.abs(local - page) < _SAME_KIND, page, local) - _PRINT_ODDS))
    chances = view.text * _chance(2 * _spread(real, cells, looks_printed, reach) + 2)

    written = (real > 0) & (is_print[at] < 0.5)
    turns = _turns(turnings[written], _extent(chances * (1 - is_print), view.pitch, view.cell))
    handwriting = np.rot90(_without_facing_page(np.rot90(chances * (1 - is_print), -turns)), turns)
    return Areas(handwriting, chances * is_print, view.pitch, view.cell, turns)


def _places(view: Overview, among: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The row and column of inked cells that are spread evenly over the letters within `among`."""
    cells = np.argwhere(among)
    if not len(cells):
        return cells
    shares = view.cell[0] * view.cell[1] / (_PLACE * view.pitch[among]) ** 2
    count = int(np.clip(shares.sum(), 2, _CLOSEUPS))
    running = np.cumsum(shares * (view.inked[among] ** 2 + 1e-4))
    return cells[np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])]


def _spread(values: Floats, cells: NDArray[np.intp], looks_printed: NDArray[np.bool_], reach: float) -> Floats:
    """For every cell, the mean of the close-ups near it that looked the same from afar, or else of all such."""
    spread = np.zeros(looks_printed.shape, np.float32)
    for kind in (False, True):
        if (own := looks_printed[cells[:, 0], cells[:, 1]] == kind).any():
            down, across = (
                np.exp(-0.5 * ((np.arange(spread.shape[axis])[:, None] - cells[own, axis]) / reach) ** 2)
                for axis in (0, 1)
            )
            mean = ((down * values[own]) @ across.T + 0.7 * values[own].mean()) / (down @ across.T + 0.7)
            np.copyto(spread, mean, where=looks_printed == kind, casting="same_kind")
    return spread


def _turns(turnings: Floats, extent: float) -> int:
    """Upright, unless the close-ups agree on another way: the more clearly, the less writing there is."""
    if not len(turnings) or not extent:
        return 0
    support = turnings.mean(axis=0)
    return int(support.argmax()) if support.max() - support[0] > _TURN_ODDS + _ONE_LINE / extent else 0


def _extent(chances: Floats, pitch: Floats, cell: tuple[float, float]) -> float:
    return float((cell[0] * cell[1] / pitch[chances > 0.5] ** 2).sum())


def _without_facing_page(upright: Floats) -> Floats:
    """Clear the ends of another page's lines: a narrow strip at the side of the scan, apart from a wide block."""
    columns = (upright > 0.5).sum(axis=0)
    cleared, limit = upright.copy(), int(_FACING_WIDTH * len(columns))
    for counts, image in ((columns, cleared), (columns[::-1], cleared[:, ::-1])):
        begun = np.flatnonzero(counts[: 1 + limit // 4])
        if len(begun) and counts[:limit].sum() < 0.2 * counts.sum() and len(upright) > len(columns) / 2:
            gaps = np.flatnonzero(counts[begun[0] : limit] == 0)
            if len(gaps) > 1:
                image[:, : begun[0] + gaps[0]] = 0
    return cleared


def _averaged(values: Floats, weights: Floats, reach: float) -> Floats:
    total, weight = (cv2.GaussianBlur(each, (0, 0), max(reach, 0.5)) for each in (values * weights, weights))
    return np.asarray(total / (weight + 1e-6), np.float32)


def _log_odds(one: Floats, other: Floats) -> Floats:
    return np.clip(one - other, -_SUREST, _SUREST)


def _chance(log_odds: NDArray[np.floating]) -> Floats:
    return (1 / (1 + np.exp(-log_odds))).astype(np.float32)
