"""`strokes` as the pipeline sees it."""

from collections.abc import Sequence

from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Arrays, Gallery, Page, Reference, Seen
from whosehand.methods.strokes import model
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.gallery import StrokesGallery

_REVISION = 1  # raise it with any change to the ink or the code here that changes signatures


class Strokes:
    """A page is too cheap to be worth sharing out, so `split` does the work and its one batch is the signature."""

    per_document = False

    @property
    def version(self) -> str:
        return f"strokes-{_REVISION}-{model.digest()}"

    def split(self, page: Page, batch_size: int | None = None) -> list[Arrays]:
        return [describe_ink(find_ink(page.grey)).signature()]

    def describe(self, batch: Arrays) -> Arrays:
        return batch

    def combine(self, described: Sequence[Arrays]) -> Arrays:
        (signature,) = described
        return signature

    def gallery(self, references: Sequence[Reference]) -> Gallery:
        return StrokesGallery(references)

    def see(self, page: Page) -> Seen:
        return Seen(find_ink(page.grey))
