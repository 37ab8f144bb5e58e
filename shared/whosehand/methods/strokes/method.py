"""`strokes` as the pipeline sees it."""

from collections.abc import Sequence

import numpy as np

from whosehand.ink.handwriting import find_handwriting
from whosehand.methods.protocol import Arrays, Gallery, Page, Reference, Seen
from whosehand.methods.strokes import SPEC, model
from whosehand.methods.strokes.gallery import StrokesGallery
from whosehand.methods.strokes.passages import sign_main_hand
from whosehand.methods.strokes.texture import texture
from whosehand.methods.versions import version_of

_REVISION = 7  # raise it with any change to the code here that changes signatures


class Strokes:
    """Implements `Method`. A page is too cheap to be worth sharing out, so it is signed in one step."""

    per_document = SPEC.per_document

    @property
    def version(self) -> str:
        return version_of(SPEC.name, _REVISION, model.digest())

    def sign(self, page: Page) -> Arrays:
        shapes, ink = sign_main_hand(page)
        return {**shapes, "texture": texture(ink.view(np.uint8), model.shipped().ferns).astype(np.float16)}

    def gallery(self, references: Sequence[Reference]) -> Gallery:
        return StrokesGallery(references)

    def see(self, page: Page) -> Seen:
        found = find_handwriting(page.grey)
        return Seen(found.ink, turned=found.turn.degrees)
