"""What the pipeline asks of a method. Methods are pure: arrays in, arrays or frozen records out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Arrays = Mapping[str, NDArray[Any]]
"""Named arrays of numbers or of fixed-width text, never of objects: the pipeline stores them between steps."""

TURNED = "turned"
"""The name under which a signature holds the degrees clockwise by which its page was turned to stand upright."""

BOXES = "boxes"
"""The name under which a signature holds a `Box` for each passage of its page, the main hand's first."""

Box = tuple[int, int, int, int]
"""x, y, width and height, in pixels of `Page.grey`."""


@dataclass(frozen=True)
class Page:
    """One page or region, as it lies in the scan: uint8 of shape (height, width), dark ink on light paper.

    `words` holds the text and box of each word that the user marked; a word image has one, around all of it.
    """

    grey: NDArray[np.uint8]
    words: tuple[tuple[str, Box], ...] = ()
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once(self, derive: "Callable[[Page], T]") -> T:
        """Derive something from the page, or reuse it: a signature and an analysis may both need it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]


@dataclass(frozen=True)
class Reference:
    """The signature of a page that is known to be `writer`'s."""

    writer: str
    document: str
    signature: Arrays


@dataclass(frozen=True)
class Ranking:
    """How well one question matches. Higher scores are better, and -inf means that there was nothing to compare."""

    writers: NDArray[np.float64]
    """One score for each of `Gallery.writers`."""
    references: NDArray[np.float64]
    """One score for each reference, in the order given."""
    confidence: float
    """The probability that the best-scoring writer wrote it, allowing for a writer who is not enrolled."""
    identified: bool
    """Whether that is sure enough to give the name."""


@dataclass(frozen=True)
class Mark:
    """A place that a method looked at."""

    box: Box
    label: str = ""


@dataclass(frozen=True)
class Seen:
    """What a method saw on a page: the ink it used (True is ink, in the shape of `Page.grey`) and its marks."""

    ink: NDArray[np.bool_]
    marks: tuple[Mark, ...] = ()
    turned: int = 0
    """The degrees clockwise by which the method turned the page. The ink and the marks lie as in the scan."""


@dataclass(frozen=True)
class Likeness:
    """A place on the questioned page, its counterpart on a reference, and what the pair adds to the score."""

    here: Box
    there: Box
    weight: float
    label: str = ""


class Gallery(Protocol):
    """References made ready for scoring. An answer never depends on the questions asked before or with it."""

    @property
    def writers(self) -> Sequence[str]:
        """The distinct writers, sorted."""

    def rank(self, question: Sequence[Arrays], without: Collection[int] = ()) -> Ranking:
        """Score one page's signature or, for a method that pools pages, those of a document's pages as one.

        The references at the indices `without` score -inf and lend no label. Raises `PageFailed` if the
        question cannot be compared with any reference.
        """

    def explain(self, question: Page, reference: Page, index: int) -> list[Likeness]:
        """The pairs of places that did most for the score against reference `index`, the weightiest first."""


@runtime_checkable
class FindsCopies(Protocol):
    """A gallery that can tell another scan of a page from another page by its writer."""

    def copies(self, signature: Arrays) -> list[int]:
        """The indices of the references that are scans of the same page."""


class Method(Protocol):
    """A way from pages to signatures, and on to scores. Its options and extra evidence are in its `MethodSpec`."""

    @property
    def version(self) -> str:
        """Starts with the method's name, and differs whenever stored signatures would."""

    @property
    def per_document(self) -> bool:
        """Whether a question is a whole document rather than a page."""

    def sign(self, page: Page) -> Arrays:
        """Compute a page's signature. Raises `TooLittleWriting`."""

    def gallery(self, references: Sequence[Reference]) -> Gallery:
        """Prepare one or more references for scoring."""

    def see(self, page: Page) -> Seen:
        """Show the evidence that the method takes from a page."""


class Batched(ABC):
    """The base of a method that signs a page in three steps, which may run on different machines."""

    @abstractmethod
    def split(self, page: Page, batch_size: int | None = None) -> list[Arrays]:
        """Cut a page into one or more batches; their size never changes the signature. Raises `TooLittleWriting`."""

    @abstractmethod
    def describe(self, batch: Arrays) -> Arrays:
        """Describe one batch: the map step."""

    @abstractmethod
    def combine(self, described: Sequence[Arrays]) -> Arrays:
        """Reduce the described batches, in order, to the page's signature. May raise `TooLittleWriting`."""

    def sign(self, page: Page, batch_size: int | None = None) -> Arrays:
        """Run the three steps in this process."""
        return self.combine([self.describe(batch) for batch in self.split(page, batch_size)])


def sign(method: Method, page: Page, batch_size: int | None = None) -> Arrays:
    """Sign a page in this process with any method. Only a `Batched` one heeds `batch_size`."""
    return method.sign(page, batch_size) if isinstance(method, Batched) else method.sign(page)
