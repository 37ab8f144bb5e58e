"""The two readings of the paper. docs/patterns.md says what each difference between them gains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    """Everything that the paper leaves open, or that is worth doing otherwise."""

    window: int | None
    """The paper's n, in pixels of the page; None chooses it from the writing."""
    cells: int | None
    """A window is resampled to a pattern of this many cells a side; None keeps its pixels."""
    follow_stroke: bool
    """Centre the windows on the outline of the stroke, instead of sliding them along rows."""
    threshold: float
    """The correlation with a class's mean from which a pattern joins the class."""
    ridge: float
    """Added to the diagonal of each covariance, which few patterns would leave singular. Ink counts 1, paper 0."""
    directions: int
    """How many principal directions of each covariance are kept."""
    members: bool
    """Ask with the members of the question's frequent classes, instead of one representative of each."""
    rivals: bool
    """Turn the discriminant into a posterior against other writers, instead of averaging it as it is."""


VARIANTS = {
    "paper": Variant(
        window=13, cells=None, follow_stroke=False, threshold=0.7, ridge=1.0, directions=8, members=False, rivals=False
    ),
    "best": Variant(
        window=None, cells=9, follow_stroke=True, threshold=0.68, ridge=0.04, directions=4, members=True, rivals=True
    ),
}
