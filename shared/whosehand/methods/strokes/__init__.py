"""The default method: local descriptors along the ink, pooled into one signature a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whosehand.methods.spec import MethodSpec

if TYPE_CHECKING:
    from whosehand.methods.protocol import Method
    from whosehand.records.jobs import Options


def _load(options: Options) -> Method:
    from whosehand.methods.strokes.method import Strokes

    return Strokes()


SPEC = MethodSpec(
    name="strokes",
    summary="for any text in any script (recommended)",
    load=_load,
    pools_pages=True,
    explains_pairs_alone=True,
    score_meaning="A score is the likeness of the writing, from -1 to 1, whatever the verdict.",
)
