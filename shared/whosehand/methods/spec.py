"""What a method declares about itself. It imports nothing slow, because `--help` reads it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from whosehand.methods.protocol import Arrays, Gallery, Method
    from whosehand.records.jobs import Options
    from whosehand.records.option_spec import OptionSpec


@dataclass(frozen=True, kw_only=True)
class MethodSpec:
    """All that the rest of the program knows of a method before it is loaded. Its package holds one as `SPEC`."""

    name: str
    summary: str
    """When to choose it, as the Submit form says."""
    load: Callable[[Options], Method]
    """Imports the method, and sets it up with a job's options."""
    options: tuple[OptionSpec, ...] = ()
    check: Callable[[Options], None] = lambda options: None
    """Raises `UsageError` for options that it cannot work with, before any scan is sent."""
    uses_word_boxes: bool = False
    """Whether it reads `Page.words`. If not, word boxes are not even sent: they would swamp a request."""
    per_document: bool = False
    """Whether it answers for a whole document rather than for a page."""
    pools_pages: bool = False
    """Whether its gallery can score several pages as one, as `--by document` needs."""

    score_meaning: str = ""
    """A sentence that tells the scale of its scores, if they have a plain one."""
    pairs_shown: int = 6
    """How many pairs of places explain an answer."""
    explains_pairs_alone: bool = False
    """Whether its evidence for a page and a reference depends on no other reference."""
    pair_label: str = ""
    """The word that goes before a pair's label."""
    weight_is_probability: bool = False
    """Whether a pair's weight is a probability, and so worth showing."""
    draw_signature: Callable[[Arrays, int | None], NDArray[np.uint8]] | None = None
    """Extra evidence: draws a signature as a grey picture, with at most so many parts or else all."""
    word_probabilities: Callable[[Gallery, Sequence[Arrays]], list[tuple[str, dict[str, float]]]] | None = None
    """Extra evidence: gives each word of a question that was compared, with every writer's probability."""
