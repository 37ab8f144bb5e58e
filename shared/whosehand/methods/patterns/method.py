"""The method `patterns`, in the steps that the pipeline runs.

I. Siddiqi and N. Vincent, "Writer Identification in Handwritten Documents", ICDAR 2007.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting, UsageError
from whosehand.ink.handwriting import Handwriting, find_handwriting
from whosehand.methods.patterns import SPEC, windows
from whosehand.methods.patterns.classes import summarise
from whosehand.methods.patterns.components import choose_window, find_components, outlines, pack, spread, unpack
from whosehand.methods.patterns.division import MOST_WINDOWS, Division
from whosehand.methods.patterns.gallery import PatternGallery
from whosehand.methods.patterns.model import load_model, path_of
from whosehand.methods.patterns.variants import VARIANTS, Variant
from whosehand.methods.protocol import TURNED, Arrays, Batched, Mark, Page, Reference, Seen
from whosehand.methods.versions import version_of

BATCH_SIZE = 3000
"""Components in a batch. Windowing a whole page costs about as much as handing out two tasks."""

WINDOW_SIZES = range(3, 65)

_REVISION = 2
_STROKE_WINDOWS = 3000
_CLOSEST_SPACING = 1 / 16  # of a window: nearer ones would be copies, and make any pattern look frequent


@dataclass(frozen=True)
class Patterns(Batched):
    """Implements `Method`. The fields after `variant` override those of its `Variant`, to measure what each gains."""

    variant: str = "best"
    window: int | None = None
    follow_stroke: bool | None = None
    members: bool | None = None
    rivals: bool | None = None

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            raise UsageError(f"The method patterns has no variant {self.variant!r}. Use {' or '.join(VARIANTS)}.")
        if self.window is not None and self.window not in WINDOW_SIZES:
            raise UsageError(f"A window must be {WINDOW_SIZES[0]} to {WINDOW_SIZES[-1]} pixels, not {self.window}.")

    @cached_property
    def settings(self) -> Variant:
        changes = {name: value for name, value in asdict(self).items() if name != "variant" and value is not None}
        return replace(VARIANTS[self.variant], **changes)

    @property
    def version(self) -> str:
        placing = "stroke" if self.settings.follow_stroke else "rows"
        return version_of(SPEC.name, _REVISION, self.variant, placing, self.settings.window or "auto")

    @property
    def per_document(self) -> bool:
        return SPEC.per_document

    def split(self, page: Page, batch_size: int | None = None) -> list[Arrays]:
        found = find_handwriting(page.grey)
        return self.split_ink(found.upright, batch_size, found.turn.degrees)

    def split_ink(self, ink: NDArray[np.bool_], batch_size: int | None = None, turned: int = 0) -> list[Arrays]:
        """Batches of the components of upright ink. Each carries what depends on the whole page.

        That is the windows' `size` and `spacing`, and the `amount` of writing: its outlines' length, in windows.
        """
        components = find_components(ink)
        if not components:
            raise TooLittleWriting("The page holds no ink. Check that it is the right scan.")
        outline = sum(len(outlines(each.ink)) for each in components)
        size = self.settings.window or choose_window(components, outline)
        spacing = max(1, size * _CLOSEST_SPACING, outline / _STROKE_WINDOWS)
        step = batch_size or BATCH_SIZE
        whole = {"size": np.array(size), "spacing": np.array(spacing), "amount": np.array(outline / size)}
        whole[TURNED] = np.array(turned)
        return [{**pack(components[start : start + step]), **whole} for start in range(0, len(components), step)]

    def describe(self, batch: Arrays) -> Arrays:
        size, spacing = float(batch["size"]), float(batch["spacing"])
        side = round(size)
        patterns, places = [], []
        for component in unpack(batch):
            ink = component.ink
            corners = windows.follow(ink, size, spacing) if self.settings.follow_stroke else windows.slide(ink, side)
            corners = corners[spread(len(corners), MOST_WINDOWS)]
            patterns.append(windows.cut(ink, corners, size, self.settings.cells or side))
            places.append(np.add(corners, (component.x, component.y)))
        boxes = np.pad(np.rint(np.concatenate(places)).astype(np.int32), ((0, 0), (0, 2)), constant_values=side)
        return {"patterns": np.concatenate(patterns), "boxes": boxes, "amount": batch["amount"], TURNED: batch[TURNED]}

    def combine(self, described: Sequence[Arrays]) -> Arrays:
        division = Division.of(described, self.settings.threshold)
        classes = summarise(division.patterns, division.labels, self.settings.directions)
        return {**classes, "amount": described[0]["amount"], TURNED: described[0][TURNED]}

    def sign_ink(self, ink: NDArray[np.bool_]) -> Arrays:
        """The signature of a page whose ink has been found already."""
        return self.combine([self.describe(batch) for batch in self.split_ink(ink)])

    def gallery(self, references: Sequence[Reference]) -> PatternGallery:
        return PatternGallery(references, self.settings, load_model(path_of(self.variant)), self.divide)

    def divide(self, page: Page) -> Division:
        """The windows of a page and their classes. Their patterns stand upright, and their boxes lie as in the scan."""
        return self._divide(find_handwriting(page.grey))

    def see(self, page: Page) -> Seen:
        """Windows are labelled with the rank of their class, as on the pattern sheet; those of rare ones are not.

        Windows that follow the stroke lie many deep, so only some that do not overlap are marked.
        """
        found = find_handwriting(page.grey)
        division = self._divide(found)
        labels = [str(label + 1) if label >= 0 else "" for label in division.labels]
        shown = division.apart() if self.settings.follow_stroke else range(len(labels))
        marks = tuple(Mark(division.box(window), labels[window]) for window in shown)
        return Seen(found.ink, marks, found.turn.degrees)

    def _divide(self, found: Handwriting) -> Division:
        described = [self.describe(batch) for batch in self.split_ink(found.upright)]
        division = Division.of(described, self.settings.threshold).clipped(*found.upright.shape)
        return replace(division, boxes=np.array([found.turn.box_as_scanned(box) for box in division.boxes], np.int32))
