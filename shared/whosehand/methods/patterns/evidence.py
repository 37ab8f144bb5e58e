"""What the confidence rests on. docs/patterns.md says it in words."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_NEAREST = 3
_HALF_COMPANY = 12
_HALF_AMOUNT = 100  # about half a line of writing
_CAUTION = 0.9
_FULL_CAUTION_FROM = 4  # other writers
_GOOD_FIT = 0.52  # of a wrong writer's typical gap
_MISFIT_COSTS = {0: 0, 4: 8, 9: 14, 20: 14, 50: 6, 100: 3}  # by the number of other writers
_CEILING = 12.0


def lead(values: Floats, typical: float) -> Floats:
    """How far each value lies above the mean of the few that come after the best; `typical` ones make up the number."""
    behind = np.sort(values)[:-1][-_NEAREST:]
    return values - (behind.sum() + typical * (_NEAREST - len(behind))) / _NEAREST


def evidence(scores: Floats, gaps: Floats, amount: float, typical_score: float, typical_gap: float) -> Floats:
    """One row for each writer, from SIM and from the gap by which the patterns fit them worse than their own page.

    A writer who is set aside has a score of -inf, and gets a row that is not finite. A stranger is often far above
    most writers, by pen and size alone, but seldom far ahead of the nearest few: so it is the lead that counts, and
    the more so the more writers are enrolled. With little writing, everything counts less.
    """
    present = np.isfinite(scores)
    scores, gaps = scores[present], gaps[present]
    ones = np.ones(len(scores))
    company = (len(scores) - 1) / (len(scores) - 1 + _HALF_COMPANY)
    leads = lead(_level(scores), float(_level(typical_score))), lead(_level(gaps), float(_level(typical_gap)))
    columns = [ones, scores, gaps, *(company * column for column in (ones, scores, *leads))]
    rows = np.full((len(present), len(columns)), -np.inf)
    rows[present] = _trust(amount) * np.column_stack(columns)
    return rows


def cautious(log_ratios: Floats, amount: float, misfit: float) -> Floats:
    """Calibrated log likelihood ratios, held back where the calibration's pages cannot vouch for them.

    Other collections hold more look-alikes than those few volunteers, which inflates a stranger's lead; and a word or
    two prove little, however well they fit. Among writers more varied than the volunteers, a stranger who merely has
    the same pen or size as one of them leads the rest by far, yet fits that one badly. So a lead is discounted by the
    `misfit`, the best writer's gap as a share of a wrong writer's typical gap, until the gallery is large enough to
    hold near rivals.
    """
    others = np.isfinite(log_ratios).sum() - 1
    cost = np.interp(others, list(_MISFIT_COSTS), list(_MISFIT_COSTS.values()))
    margin = _CAUTION * min(1, others / _FULL_CAUTION_FROM) + cost * max(0, misfit - _GOOD_FIT)
    return np.minimum(log_ratios - margin, _CEILING * _trust(amount))


def _trust(amount: float) -> float:
    return amount / (amount + _HALF_AMOUNT)


def _level(values: Floats | float) -> Floats:
    """Makes leads ratios: the logarithm of a probability, or minus that of a negative log likelihood's size."""
    sizes = np.abs(values)
    return np.where(np.greater(values, 0), np.log(sizes.clip(1e-9, 1)), -np.log(sizes.clip(min=1)))
