"""`strokes` as the pipeline sees it."""

from collections.abc import Sequence

import numpy as np

from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Arrays, Gallery, Page, Reference, Seen
from whosehand.methods.strokes import model
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.gallery import StrokesGallery
from whosehand.methods.strokes.texture import texture

_REVISION = 4  # raise it with any change to the ink or the code here that changes signatures


class Strokes:
    """A page is too cheap to be worth sharing out, so `split` does the work and its one batch is the signature."""

    per_document = False

    @property
    def version(self) -> str:
        return f"strokes-{_REVISION}-{model.digest()}"

    def split(self, page: Page, batch_size: int | None = None) -> list[Arrays]:
        ink = find_ink(page.grey)
        shapes = describe_ink(ink).signature()
        return [{**shapes, "texture": texture(ink.view(np.uint8), model.shipped().ferns).astype(np.float16)}]

    def describe(self, batch: Arrays) -> Arrays:
        return batch

    def combine(self, described: Sequence[Arrays]) -> Arrays:
        (signature,) = described
        return signature

    def gallery(self, references: Sequence[Reference]) -> Gallery:
        return StrokesGallery(references)

    def see(self, page: Page) -> Seen:
        return Seen(find_ink(page.grey))
