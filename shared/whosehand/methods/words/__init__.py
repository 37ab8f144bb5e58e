"""Purkait, Kumar and Chanda: writers told apart by how they write the same words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from whosehand.errors import UsageError
from whosehand.methods.spec import MethodSpec
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    from whosehand.methods.protocol import Arrays, Gallery, Method
    from whosehand.methods.words.gallery import WordGallery
    from whosehand.records.jobs import Options

MOST_WORDS = 500
"""The most words to take from a page: aligning two pages takes time and memory as the square of their number."""


def check_word_count(count: int) -> None:
    """Raise `UsageError` unless so many words can be taken from a page."""
    if not 1 <= count <= MOST_WORDS:
        raise UsageError(f"The number of words to take from a page must be from 1 to {MOST_WORDS}.")


def _load(options: Options) -> Method:
    from whosehand.methods.words.method import Words

    return Words(features=options.features, first=options.first_words)


def _word_probabilities(gallery: Gallery, question: Sequence[Arrays]) -> list[tuple[str, dict[str, float]]]:
    return cast("WordGallery", gallery).word_probabilities(question)


SPEC = MethodSpec(
    name="words",
    summary="for pages that have the same words as the references",
    load=_load,
    options=(
        OptionSpec(
            "features",
            ("fused", "opening", "closing", "erosion", "curvature"),
            "one of the paper's feature sets.  [default: fused]",
        ),
        OptionSpec("first_words", int, "how many to take from a page.  [default: 10]"),
    ),
    check=lambda options: check_word_count(options.first_words),
    uses_word_boxes=True,
    per_document=True,
    pools_pages=True,
    pairs_shown=12,
    weight_is_probability=True,
    word_probabilities=_word_probabilities,
)
