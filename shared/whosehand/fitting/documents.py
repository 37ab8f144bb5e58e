"""The handwriting of the documents that `strokes` is fitted on."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.fitting import lettering
from whosehand.fitting.corpus import OpenPage
from whosehand.fitting.variants import Original
from whosehand.ink.handwriting import find_ink
from whosehand.synthetic.pages import write_page

_Result = TypeVar("_Result")

FOLDS = 3

_FONT_WRITERS = {"arabic": 40, "greek": 6, "cyrillic": 4, "telugu": 6, "devanagari": 3, "hebrew": 5}
_DRAWN_WRITERS = range(1000, 1030)  # past the writers of the examples and the tests
_FORMULA_WRITERS = range(1030, 1090)  # they all copy the same words, as the writers of wills and forms do
_FORMULA = "in witness whereof I have set my hand and seal on the day and in the year first written above"
_LEAST_INK = 3000


@dataclass(frozen=True)
class Document:
    """A manuscript, a folder of papers or a synthetic writer. It is mostly, but not surely, in one hand."""

    collection: str
    name: str
    pages: list[Original]

    @property
    def real(self) -> bool:
        return self.collection in ("corpus", "cursive", "copiste")

    @property
    def fold(self) -> int:
        """The fold that the document is in.

        Calibration asks about each fold of documents with a model that was fitted on the others.
        """
        return hashlib.sha256(self.name.encode()).digest()[2] % FOLDS


def read_documents(pages: Sequence[OpenPage], fonts: Path) -> list[Document]:
    """Find the ink of the handwritten pages that are not held out, and add synthetic writers in several scripts."""
    found = defaultdict(list)
    for collection, name, ink in (each for inks in (_published(pages), _synthetic(fonts)) for each in inks):
        found[collection, name].append(Original.of(ink))
    return [Document(collection, name, originals) for (collection, name), originals in found.items()]


def kept(path: Path, make: Callable[[], _Result]) -> _Result:
    """Return the result of `make`, from `path` if an earlier run of yours stored it there."""
    if path.exists():
        return pickle.loads(path.read_bytes())
    result = make()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".partial").write_bytes(pickle.dumps(result))
    path.with_suffix(".partial").replace(path)
    return result


def _published(pages: Sequence[OpenPage]) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
    """Find the ink of published pages as any other page's is found.

    Stamps, flourishes and clerks' notes stay in it, so that a model learns how little they say about the writer.
    """
    for page in pages:
        if page.printed or page.held_out:
            continue
        with suppress(TooLittleWriting):
            ink = find_ink(page.read()[0])
            if np.count_nonzero(ink) >= _LEAST_INK:
                yield page.collection, page.document, ink


def _synthetic(fonts: Path) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
    for script, count in _FONT_WRITERS.items():
        for writer in range(count):
            for seed in range(2):
                grey = lettering.written_page(script, fonts, writer, np.random.default_rng([writer, seed]))
                yield "fonts", f"{script}-{writer}", _dark(grey)
    for writer in _DRAWN_WRITERS:
        for seed in range(2):
            yield "drawn", f"drawn-{writer}", _dark(write_page(writer, seed, lines=10))
    for writer in _FORMULA_WRITERS:
        for seed in range(3):
            yield "formula", f"formula-{writer}", _dark(write_page(writer, seed, text=_FORMULA))


def _dark(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return grey < 0.57 * np.median(grey) + 0.43 * np.percentile(grey, 1)
