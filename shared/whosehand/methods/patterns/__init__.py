"""Siddiqi and Vincent's method: a hand is known by the small patterns that keep coming back in it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.methods.spec import MethodSpec
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from whosehand.methods.protocol import Arrays, Method
    from whosehand.records.jobs import Options


def _load(options: Options) -> Method:
    from whosehand.methods.patterns.method import Patterns

    return Patterns(variant=options.variant)


def _draw(signature: Arrays, most: int | None) -> NDArray[np.uint8]:
    from whosehand.methods.patterns.sheet import pattern_sheet

    return pattern_sheet({"representatives": signature["representatives"][:most]})


SPEC = MethodSpec(
    name="patterns",
    summary="frequent pieces of strokes, as a second opinion",
    load=_load,
    options=(OptionSpec("variant", ("best", "paper"), "the best or the literal reading."),),
    pair_label="Pattern",
    draw_signature=_draw,
)
