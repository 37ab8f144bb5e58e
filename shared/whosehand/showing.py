"""What a method saw on a page, for a person to look at. It runs in this process, and stores nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from whosehand.colouring import LEGEND, MARK, Coloured, colour
from whosehand.errors import TooLittleWriting, UnusableInput
from whosehand.methods.protocol import Method, Page, Reference
from whosehand.methods.registry import METHODS, method_for
from whosehand.pipeline.worker_cache import page_of
from whosehand.reading.scans import open_scan
from whosehand.records.entries import Entry
from whosehand.records.jobs import Options
from whosehand.records.rows import WordChance
from whosehand.sources.gather import gather
from whosehand.sources.scan_source import ScanSource

_NARROWEST = 500
_LEGIBLE = 30  # pixels: a smaller box gets no label


@dataclass(frozen=True)
class Shown:
    """An RGB picture of the page and, for `words` with references, each word's probabilities.

    If the method refuses the page, `refusal` says why.
    """

    picture: NDArray[np.uint8]
    words: Sequence[WordChance] = ()
    refusal: str = ""


def show(source: str, number: int, options: Options, known: Sequence[str] = ()) -> Shown:
    """Show the page that stands at place `number`, counting from 1, in a source."""
    spec, method = METHODS[options.method], method_for(options)
    with gather([source]) as gathered:
        found = next(islice(_places(gathered.found), number - 1, None), None)
        if found is None:
            raise UnusableInput(f"{source} has fewer than {number} pages.")
        page = _read(*found)
    coloured = colour(method, page)
    picture = _above(overlay(page.grey, coloured), _legend())
    if coloured.refusal:
        return Shown(picture, refusal=coloured.refusal)
    if spec.draw_signature:
        picture = _above(picture, np.dstack([spec.draw_signature(method.sign(page), None)] * 3))
    if not (known and spec.word_probabilities):
        return Shown(picture)
    chances = spec.word_probabilities(method.gallery(_references(method, known)), [method.sign(page)])
    words = [
        WordChance(word=word, writer=writer, probability=round(probability, 4))
        for word, by_writer in chances
        for writer, probability in sorted(by_writer.items(), key=lambda pair: -pair[1])
    ]
    return Shown(picture, words)


def overlay(grey: NDArray[np.uint8], coloured: Coloured) -> NDArray[np.uint8]:
    """The page faded, its ink in the colours of the legend and the marks boxed: RGB, in the page's shape."""
    picture = np.repeat((grey // 2 + 128)[..., None], 3, axis=2)
    for label, (_, rgb) in LEGEND.items():
        picture[coloured.labels == label] = rgb
    for mark in coloured.marks:
        x, y, width, height = mark.box
        cv2.rectangle(picture, (x, y), (x + width - 1, y + height - 1), MARK)
        if mark.label and width >= _LEGIBLE:
            cv2.putText(picture, mark.label, (x, max(y - 3, 12)), cv2.FONT_HERSHEY_SIMPLEX, 0.5, MARK)
    return picture


def _legend() -> NDArray[np.uint8]:
    """A strip that names the colours."""
    strip, font = Image.new("RGB", (2000, 110), "white"), ImageFont.load_default(44)
    draw, left = ImageDraw.Draw(strip), 40.0
    for meaning, rgb in LEGEND.values():
        draw.rectangle((left, 30, left + 50, 80), fill=rgb)
        draw.text((left + 70, 55), meaning, "black", font, anchor="lm")
        left += 150 + draw.textlength(meaning, font)
    return np.asarray(strip)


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
    """Put an RGB sheet under the picture, in its width. A picture too narrow for that to be read gets a margin."""
    width = max(picture.shape[1], _NARROWEST)
    fitted = cv2.resize(sheet, (width, max(1, sheet.shape[0] * width // sheet.shape[1])), interpolation=cv2.INTER_AREA)
    widened = np.pad(picture, ((0, 0), (0, width - picture.shape[1]), (0, 0)), constant_values=255)
    return np.vstack([widened, fitted.astype(np.uint8)])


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
