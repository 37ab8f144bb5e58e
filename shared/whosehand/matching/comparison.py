"""A likelihood ratio, put into words that claim no more than its calibration supports."""

import numpy as np

from whosehand.records.rows import Comparison

LARGEST_RATIO = 1000
"""The calibration rests on a few thousand pairs of comparable hands, so nothing rarer can have been measured."""

_DECISIVE = 10


def comparison(log_ratio: float, writers: int) -> Comparison:
    """Put into words the natural logarithm of a ratio for "same writer", calibrated on so many `writers`."""
    strength = float(f"{np.exp(min(abs(log_ratio), np.log(LARGEST_RATIO))):.2g}")
    ratio = float(np.exp(np.clip(log_ratio, -np.log(LARGEST_RATIO), np.log(LARGEST_RATIO))))
    caveat = (
        f"This rests on {writers} medieval to modern hands, and is not the probability that one person wrote both: "
        "hands trained alike can look closer, and one hand can change with age, pen or script."
    )
    if 1 / _DECISIVE < ratio < _DECISIVE:
        finding = "The writing does not clearly speak for one writer or for two."
        return Comparison(verdict="inconclusive", likelihood_ratio=ratio, statement=f"{finding} {caveat}")
    one, two = "one person wrote both pages", "two people wrote them"
    likelier, other = (one, two) if ratio > 1 else ("two people wrote the pages", "one person wrote both")
    times = f"{'at least' if strength == LARGEST_RATIO else 'about'} {strength:,.0f} times"
    finding = f"This degree of likeness is {times} more likely if {likelier} than if {other}."
    return Comparison(
        verdict="same" if ratio > 1 else "different", likelihood_ratio=ratio, statement=f"{finding} {caveat}"
    )
