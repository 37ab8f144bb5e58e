"""What a method saw on a page, for a person to look at. It runs in this process, and stores nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting, UnusableInput
from whosehand.methods.protocol import Method, Page, Reference, Seen
from whosehand.methods.registry import METHODS, method_for
from whosehand.pipeline.worker_cache import page_of
from whosehand.reading.scans import open_scan
from whosehand.records.entries import Entry
from whosehand.records.jobs import Options
from whosehand.records.rows import WordChance
from whosehand.sources.gather import gather
from whosehand.sources.scan_source import ScanSource

_INK = (0, 70, 170)
_MARK = (215, 60, 0)
_LEGIBLE = 30  # pixels: a smaller box gets no label


@dataclass(frozen=True)
class Shown:
    """An RGB picture of the page and, for `words` with references, each word's probabilities."""

    picture: NDArray[np.uint8]
    words: Sequence[WordChance] = ()


def show(source: str, number: int, options: Options, known: Sequence[str] = ()) -> Shown:
    """Show the page that stands at place `number`, counting from 1, in a source."""
    spec, method = METHODS[options.method], method_for(options)
    with gather([source]) as gathered:
        found = next(islice(_places(gathered.found), number - 1, None), None)
        if found is None:
            raise UnusableInput(f"{source} has fewer than {number} pages.")
        page = _read(*found)
    picture = overlay(page.grey, method.see(page))
    if spec.draw_signature:
        picture = _above(picture, spec.draw_signature(method.sign(page), None))
    if not (known and spec.word_probabilities):
        return Shown(picture)
    chances = spec.word_probabilities(method.gallery(_references(method, known)), [method.sign(page)])
    words = [
        WordChance(word=word, writer=writer, probability=round(probability, 4))
        for word, by_writer in chances
        for writer, probability in sorted(by_writer.items(), key=lambda pair: -pair[1])
    ]
    return Shown(picture, words)


def overlay(grey: NDArray[np.uint8], seen: Seen) -> NDArray[np.uint8]:
    """The page faded, the ink that was used in blue and the marks boxed in orange: RGB, in the page's shape."""
    picture = np.repeat((grey // 2 + 128)[..., None], 3, axis=2)
    picture[seen.ink] = _INK
    for mark in seen.marks:
        x, y, width, height = mark.box
        cv2.rectangle(picture, (x, y), (x + width - 1, y + height - 1), _MARK)
        if mark.label and width >= _LEGIBLE:
            cv2.putText(picture, mark.label, (x, max(y - 3, 12)), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _MARK)
    return picture


def _places(found: Sequence[ScanSource]) -> Iterator[tuple[ScanSource, Entry]]:
    """Every page of the scans, in order."""
    for item in found:
        if item.entry.page:
            yield item, item.entry
            continue
        with item.fetch() as path, path.open("rb") as file, open_scan(file) as scan:
            count = scan.page_count
        yield from ((item, item.entry.model_copy(update={"page": page})) for page in range(1, count + 1))


def _read(item: ScanSource, entry: Entry) -> Page:
    with item.fetch() as path, path.open("rb") as file, open_scan(file) as scan:
        return page_of(scan, entry)[0]


def _above(picture: NDArray[np.uint8], sheet: NDArray[np.uint8]) -> NDArray[np.uint8]:
    width = picture.shape[1]
    fitted = cv2.resize(sheet, (width, max(1, sheet.shape[0] * width // sheet.shape[1])), interpolation=cv2.INTER_AREA)
    return np.vstack([picture, cv2.cvtColor(fitted, cv2.COLOR_GRAY2RGB).astype(np.uint8)])


def _references(method: Method, known: Sequence[str]) -> list[Reference]:
    references = []
    with gather(known, known=True) as gathered:
        for item, entry in _places(gathered.found):
            with suppress(TooLittleWriting):
                signature = method.sign(_read(item, entry))
                references.append(
                    Reference(entry.writer or "", entry.document or f"{entry.source}#{entry.page}", signature)
                )
    if not references:
        raise UnusableInput("None of the known pages has a written word.")
    return references
