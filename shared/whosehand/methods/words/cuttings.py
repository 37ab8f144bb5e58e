"""Cutting the words out of a page: those that the user marked, or else the first ones of its text."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink.contrast import as_positive
from whosehand.ink.handwriting import Handwriting, find_handwriting
from whosehand.ink.segmentation import find_words, join
from whosehand.ink.turning import Turn
from whosehand.methods.protocol import Box, Page

LONGEST_SPAN = 3
"""How many neighbouring words are also described as one, in case the same words ran together elsewhere."""

SPARE = 4
"""Words kept beyond those that are scored, in case another page splits some of them or has a heading."""

_MOST_PIXELS = 120_000


@dataclass(frozen=True)
class Cutting:
    """One word, or `span` neighbours, alone on their paper: `grey` is uint8, dark ink on light paper.

    `grey` stands upright. `box` lies as in the scan, and `turn` leads from the one to the other.
    A marked word has its `text` in NFC. Others have none, but their `line` and their `place` in it from the left.
    """

    grey: NDArray[np.uint8]
    box: Box
    turn: Turn
    text: str = ""
    line: int = 0
    place: int = 0
    span: int = 1


def name(text: str, line: int, place: int) -> str:
    """What a word is called: its text, or else its line and place, as in `2.1` for the second line's leftmost."""
    return text or f"{line + 1}.{place + 1}"


def cut(page: Page, first: int) -> list[Cutting]:
    """The marked words that have text and lie on the page; if there are none, the words that open the page."""
    grey = as_positive(page.grey)
    rows, columns = grey.shape
    marked = []
    for text, (x, y, width, height) in page.words:
        left, top = max(x, 0), max(y, 0)
        box = left, top, min(x + width, columns) - left, min(y + height, rows) - top
        if text.strip() and min(box[2:]) > 0:
            marked.append((unicodedata.normalize("NFC", text.strip()), box))
    if not marked:
        return _opening_words(grey, first + SPARE)
    found = Handwriting(np.zeros(grey.shape, np.bool_), Turn(0, grey.shape))
    if any(width * height < grey.size / 2 for _, (_, _, width, height) in marked):
        with suppress(TooLittleWriting):  # a few words are enough where the user vouches for them
            found = find_handwriting(grey)
    turn, upright = found.turn, found.turn.upright(grey)
    return [
        Cutting(_reduced(_alone(upright, found.upright, turn.box_upright(box))), box, turn, text)
        for text, box in marked
    ]


def _opening_words(grey: NDArray[np.uint8], count: int) -> list[Cutting]:
    """The first `count` words, whether lines run to the right or to the left, and their spans."""
    cuttings, found = [], find_handwriting(grey)
    turn, upright = found.turn, found.turn.upright(grey)
    for line, words in enumerate(find_words(found.upright)):
        kept = {place for place in range(len(words)) if min(place, len(words) - 1 - place) < count}
        for place in sorted(kept):
            for span in range(1, LONGEST_SPAN + 1):
                if kept.issuperset(range(place, place + span)):
                    piece = join(words[place : place + span])
                    x, y, width, height = box = piece.box
                    own = np.zeros((height, width), np.bool_)
                    own[piece.y - y, piece.x - x] = True
                    alone = _only(upright[y : y + height, x : x + width], own)
                    cuttings.append(Cutting(_reduced(alone), turn.box_as_scanned(box), turn, "", line, place, span))
        count -= len(words)
        if count <= 0:
            break
    return cuttings


def _alone(grey: NDArray[np.uint8], ink: NDArray[np.bool_], box: Box) -> NDArray[np.uint8]:
    """The page's `ink` in a box, less the tips of strokes that reach in from outside. All of a box that has none."""
    x, y, width, height = box
    inside = grey[y : y + height, x : x + width]
    if not ink[y : y + height, x : x + width].any():
        return inside
    left, top = max(0, x - height // 2), max(0, y - height // 2)
    around = ink[top : y + height + height // 2, left : x + width + height // 2]
    count, labels = cv2.connectedComponents(around.astype(np.uint8))
    within = labels[y - top : y - top + height, x - left : x - left + width]
    areas = np.bincount(within.ravel(), minlength=count)
    own = (areas >= 0.4 * np.bincount(labels.ravel())) | (areas >= 0.2 * areas[1:].sum())
    own[0] = False
    return _only(inside, own[within])


def _only(grey: NDArray[np.uint8], own: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Paint plain paper over all but the word's own ink and its soft edge."""
    paper = np.uint8(np.quantile(grey, 0.8) if own.all() else np.median(grey[~own]))
    near = cv2.dilate(own.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return np.where(near, np.minimum(grey, paper), paper)


def _reduced(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    zoom = (_MOST_PIXELS / grey.size) ** 0.5
    if zoom >= 1:
        return grey
    size = max(1, round(zoom * grey.shape[1])), max(1, round(zoom * grey.shape[0]))
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
