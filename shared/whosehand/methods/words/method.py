"""The method `words`, in the steps that the pipeline runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from whosehand.errors import TooLittleWriting, UsageError
from whosehand.methods.protocol import TURNED, Arrays, Batched, Mark, Page, Reference, Seen
from whosehand.methods.versions import version_of
from whosehand.methods.words import SPEC, check_word_count, shapes
from whosehand.methods.words.cuttings import Cutting, cut, name
from whosehand.methods.words.gallery import WordGallery
from whosehand.methods.words.vectors import FEATURES, vector
from whosehand.methods.words.verdict import shipped

_REVISION = 2
_BATCH_SIZE = 128
_NO_WORDS = "No written word was found."


@dataclass(frozen=True)
class Words(Batched):
    """Implements `protocol.Method`. `first` is the number of words scored on a page where none is marked.

    A signature has one row for each `Cutting` that holds ink: its `text`, `box`, `place` (line, place and span),
    feature `vector` and `aspect` (the logarithm of its width over its height).
    """

    features: str = "fused"
    first: int = 10

    def __post_init__(self) -> None:
        if self.features not in FEATURES:
            raise UsageError(f"There is no feature set {self.features!r}. Choose one of: {', '.join(FEATURES)}.")
        check_word_count(self.first)

    @property
    def version(self) -> str:
        return version_of(SPEC.name, _REVISION, self.features, self.first)

    @property
    def per_document(self) -> bool:
        return SPEC.per_document

    def split(self, page: Page, batch_size: int | None = None) -> list[Arrays]:
        cuttings = cut(page, self.first)
        if not cuttings:
            raise TooLittleWriting(_NO_WORDS)
        size = batch_size or _BATCH_SIZE
        return [_batch(cuttings[start : start + size]) for start in range(0, len(cuttings), size)]

    def describe(self, batch: Arrays) -> Arrays:
        """Blank words are left out."""
        images = np.split(batch["pixels"], np.cumsum(batch["shape"].prod(axis=1))[:-1])
        written, vectors, aspects = [], [], []
        for index, (pixels, shape) in enumerate(zip(images, batch["shape"], strict=True)):
            ink = shapes.clean(pixels.reshape(shape))
            if ink.any():
                written.append(index)
                vectors.append(vector(shapes.skeleton(ink), self.features))
                aspects.append(np.log(np.divide(*shapes.spread(ink)[1])))
        kept = {key: batch[key][written] for key in ("text", "box", "place")}
        measured: Arrays = {"vector": np.array(vectors, np.uint8), "aspect": np.array(aspects, np.float32)}
        return {**kept, **measured, TURNED: batch[TURNED]}

    def combine(self, described: Sequence[Arrays]) -> Arrays:
        written = [batch for batch in described if len(batch["text"])]
        if not any((batch["place"][:, 2] == 1).any() for batch in written):
            raise TooLittleWriting(_NO_WORDS)
        signature = {key: np.concatenate([batch[key] for batch in written]) for key in written[0] if key != TURNED}
        texts = np.array(signature["text"].tolist())  # as narrow as can be, whatever the batches
        return signature | {"text": texts, TURNED: written[0][TURNED]}

    def gallery(self, references: Sequence[Reference]) -> WordGallery:
        return WordGallery(references, self.sign, self.first, shipped(self.features))

    def see(self, page: Page) -> Seen:
        """The words that the signature holds. On an unmarked page these include a few after the `first`."""
        ink, marks, cuttings = np.zeros(page.grey.shape, np.bool_), [], cut(page, self.first)
        for word in cuttings:
            if word.span == 1 and (own := shapes.clean(word.grey)).any():
                x, y, width, height = word.box
                drawn = word.turn.as_scanned(own.astype(np.uint8) * np.uint8(255))
                cover = cv2.resize(drawn, (width, height), interpolation=cv2.INTER_AREA)
                ink[y : y + height, x : x + width] |= cover > 100
                marks.append(Mark(word.box, name(word.text, word.line, word.place)))
        return Seen(ink, tuple(marks), cuttings[0].turn.degrees if cuttings else 0)


def _batch(cuttings: Sequence[Cutting]) -> Arrays:
    return {
        "pixels": np.concatenate([word.grey.ravel() for word in cuttings]),
        "shape": np.array([word.grey.shape for word in cuttings]),
        "text": np.array([word.text for word in cuttings]),
        "box": np.array([word.box for word in cuttings], np.int32),
        "place": np.array([(word.line, word.place, word.span) for word in cuttings], np.int32),
        TURNED: np.array(cuttings[0].turn.degrees),
    }
