"""Real and synthetic pages with a label for every place, kept in a work folder so that they are made only once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.fitting import lettering
from whosehand.fitting.corpus import Layout, OpenPage, filled
from whosehand.fitting.finder.clutter import cluttered_leaf
from whosehand.ink.blots import blots_of
from whosehand.ink.contrast import as_positive, contrast_of
from whosehand.ink.networks import HANDWRITING, OTHER, PRINT
from whosehand.ink.ruling import erase_ruling
from whosehand.methods.strokes.geometry import pitch
from whosehand.synthetic.pages import write_page
from whosehand.synthetic.prose import endless_words

Grey = NDArray[np.uint8]

UNMARKED = 3
"""The label of a place that the publisher did not outline: seldom text, but it may be."""
UNKNOWN = 4
"""The label of a place that teaches nothing."""

_LARGEST_PITCH = 16
_FIRST_WRITER = 2000  # past the synthetic writers of the examples and the tests
_PRINTED = {"roman": 70, "typewriter": 45, "blackletter": 45, "engraved": 20}
_WRITTEN = {"informal": 25, "arabic": 60}


@dataclass(frozen=True)
class Sheet:
    """A labelled page. `levels` holds it at full, half, quarter... size, and `labels` matches `levels[1]`."""

    group: str
    document: str
    levels: list[Grey]
    labels: Grey
    pitch: float
    text: NDArray[np.intp]
    """x and y of some points on the ink of its text, at full size; none if it has no text."""
    marks: NDArray[np.intp]
    """The same for dark marks outside its text."""


def labelled_sheets(pages: Sequence[OpenPage], fonts: Path, work: Path) -> list[Sheet]:
    """Label the pages that are not held out, add synthetic ones, and keep all in `work`."""
    work.mkdir(parents=True, exist_ok=True)
    sheets = []
    for group, document, key, make in (*_real(pages), *_synthetic(fonts)):
        if not (path := work / f"{key}.npz").exists():
            np.savez(partial_path := path.with_suffix(".partial.npz"), allow_pickle=False, **_measured(*make()))
            partial_path.replace(path)
        with np.load(path) as stored:
            levels = [stored["grey"]]
            while len(levels) < 5:
                levels.append(_halved(levels[-1]))
            if len(stored["text"]) or group == "clutter":
                rest = stored["labels"], float(stored["pitch"]), stored["text"], stored["marks"]
                sheets.append(Sheet(group, document, levels, *rest))
    return sheets


_Recipe = tuple[str, str, str, Callable[[], tuple[Grey, Grey]]]
"""A group, a document, a file name, and how to make the page and its labels."""


def _real(pages: Sequence[OpenPage]) -> Iterator[_Recipe]:
    for page in pages:
        if not page.held_out:
            yield "print" if page.printed else page.collection, page.document, page.key, partial(_published, page)


def _synthetic(fonts: Path) -> Iterator[_Recipe]:
    for number in range(60):
        yield "drawn", f"drawn-{number}", f"drawn-{number}", partial(_drawn, number)
    for number in range(150):
        yield "clutter", f"clutter-{number}", f"clutter-{number}", partial(_clutter, number)
    for name, script in lettering.SCRIPTS.items():
        for number in range(_PRINTED.get(name, 6) if script.printing_fonts else 0):
            key = f"set-{name}-{number}"
            yield "font print", key, key, partial(_lettered, name, fonts, number, PRINT)
        for number in range(_WRITTEN.get(name, 10) if script.writing_fonts else 0):
            key = f"bent-{name}-{number}"
            yield "font hand", key, key, partial(_lettered, name, fonts, number, HANDWRITING)


def _published(page: OpenPage) -> tuple[Grey, Grey]:
    grey, layout = page.read()
    if page.collection == "copiste":
        return _label_clean_page(grey[len(grey) // 14 :], HANDWRITING)  # some have a printed notice at the top
    return as_positive(grey), _label_layout(layout or Layout([], [], []), grey.shape, page.printed)


def _label_layout(layout: Layout, shape: tuple[int, ...], printed: bool) -> Grey:
    labels = np.full(shape, UNMARKED, np.uint8)
    lines = filled(layout.lines, shape)
    labels[filled(layout.text_zones, shape)] = UNKNOWN
    labels[cv2.dilate(lines.view(np.uint8), np.ones((9, 9), np.uint8)) > 0] = UNKNOWN
    labels[filled(layout.other_zones, shape)] = OTHER
    labels[lines] = PRINT if printed else HANDWRITING
    return labels


def _label_clean_page(grey: Grey, label: int) -> tuple[Grey, Grey]:
    """Label what surrounds the letters of a page that holds nothing but text and ruled lines."""
    contrast = contrast_of(grey)
    ink = (contrast.darkness > 0.4 * contrast.stroke.darkness).view(np.uint8)
    erase_ruling(ink, contrast)
    blots = blots_of(ink)
    ink[blots.runs[(blots.height < 3 * contrast.stroke.width)[blots.owner]].pixels()] = 0
    reach = round(pitch(ink))
    return grey, np.asarray(label * cv2.dilate(ink, np.ones((reach, 2 * reach), np.uint8)), np.uint8)


def _drawn(number: int) -> tuple[Grey, Grey]:
    words = endless_words(np.random.default_rng(number))
    text = " ".join(next(words) for _ in range(60)).upper() if number % 4 == 0 else None
    return _label_clean_page(write_page(_FIRST_WRITER + number, 0, text=text, size=1.4, width=1400), HANDWRITING)


def _lettered(script: str, fonts: Path, number: int, label: int) -> tuple[Grey, Grey]:
    rng = np.random.default_rng([number, *script.encode()])
    if label == PRINT:
        return _label_clean_page(lettering.printed_page(script, fonts, rng), label)
    return _label_clean_page(lettering.written_page(script, fonts, int(rng.integers(2**32)), rng), label)


def _clutter(number: int) -> tuple[Grey, Grey]:
    grey = cluttered_leaf(np.random.default_rng(number))
    return grey, np.full_like(grey, OTHER)


def _measured(grey: Grey, labels: Grey) -> dict[str, NDArray[np.generic]]:
    """Measure the pitch, find the ink, and shrink a page whose writing is needlessly large."""
    text = (labels == HANDWRITING) | (labels == PRINT)
    darkness = contrast_of(grey).darkness
    level = max(20, 0.43 * np.percentile(darkness[text][::7], 96)) if text.any() else 30
    dark = darkness > level
    found = pitch((dark & text).view(np.uint8)) if text.any() else 12.0
    zoom, rng = min(1, _LARGEST_PITCH / found), np.random.default_rng(0)
    places = {}
    for name, mask in (("text", dark & text), ("marks", (darkness > 25) & ((labels == OTHER) | (labels == UNMARKED)))):
        points = 2 * zoom * np.argwhere(mask[::2, ::2])[:, ::-1]
        places[name] = rng.permutation(points)[:2000].astype(np.intp)
    grey = np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.uint8)
    labels = np.asarray(cv2.resize(labels, _halved(grey).shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    return {"grey": grey, "labels": labels, "pitch": np.array(found * zoom), **places}


def _halved(grey: Grey) -> Grey:
    return np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
