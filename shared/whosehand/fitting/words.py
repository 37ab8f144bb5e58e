"""Fits what the distances of the method `words` mean: `python -m whosehand.fitting.words COPISTE`.

Many volunteers of BAnQ's Copiste d'un jour (CC BY 4.0) open their page with the same sentence of consent, in which
some words come twice. Those are real pairs of one word in one hand. They are found by the words' lengths alone, never
by their look, which would choose the pairs that are easy to match.
"""

import csv
import json
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.ink.handwriting import find_handwriting
from whosehand.ink.segmentation import find_words
from whosehand.matching.confidence import Trial, fit
from whosehand.methods import words
from whosehand.methods.protocol import Box, Page, Reference, sign
from whosehand.methods.words.alignment import align
from whosehand.methods.words.cuttings import LONGEST_SPAN
from whosehand.methods.words.method import Words
from whosehand.methods.words.product import Table, log_probabilities
from whosehand.methods.words.vectors import FEATURES
from whosehand.methods.words.verdict import evidence, leads
from whosehand.reading.scans import open_scan

# fmt: off
LETTERS = (
    3.5, 2, 3, 10, 2, 13, 2, 2.5, 7.5, 2, 9.5, 3, 3.5, 9.5, 4, 9.5, 2, 6, 3, 5, 4, 3, 8, 2, 9, 2, 13.5, 2, 4, 6, 4.5, 4,
    5.5, 2, 7, 4, 6.5, 5.5, 4, 4, 6, 9, 1, 3, 3.5, 3, 12.5,
)
"""The length of each word of the sentence, in letters of average width."""
# fmt: on
_TWICE = ((4, 23), (6, 16), (25, 27), (17, 40), (20, 38), (21, 43), (31, 39))
_LEAST_GAIN = 24
_GALLERY_SIZES = (1, 2, 5, 10, 20)
_DRAWS = 12
_DRIFT = 0.1  # by how much all of another collection's words may be nearer or more remote: assumed, not fitted
_ACCEPTED = 0.95  # of a writer's own documents pass the reject threshold

Copies = tuple[Page, Page]
"""One page twice: with the first of each repeated word marked, and with the second."""


def repeated_words(grey: NDArray[np.uint8]) -> Copies | None:
    """The words that come twice in the sentence, or None if the page does not open with it."""
    found = find_handwriting(grey)
    grey = found.turn.upright(grey)
    boxes = [word.box for line in find_words(found.upright) for word in line][: len(LETTERS) + 20]
    places = locate(boxes)
    pairs = [(str(one), places[one], places[other]) for one, other in _TWICE if one in places and other in places]
    if len(pairs) < 3:
        return None
    return Page(grey, tuple((text, box) for text, box, _ in pairs)), Page(
        grey, tuple((text, box) for text, _, box in pairs)
    )


def locate(boxes: list[Box]) -> dict[int, Box]:
    """The box of each word of the sentence that was cut out whole, between neighbours that were found too."""
    if len(boxes) < len(LETTERS) / 2:
        return {}
    widths = np.array([box[2] for box in boxes], float)
    ratios = np.log(_spans(widths, 0)[None, None] / _spans(np.array(LETTERS), 0.7)[:, :, None, None])
    joined = np.arange(LONGEST_SPAN)[:, None, None] + np.arange(LONGEST_SPAN)
    units = np.log(widths.mean() / np.mean(LETTERS)) + np.linspace(-0.5, 0.5, 21)
    gains = (np.nan_to_num(1 - 8 * np.square(ratios - unit) - 0.3 * joined, nan=-np.inf) for unit in units)
    best = max((align(gain, 0.7) for gain in gains), key=lambda alignment: alignment.gain)
    if best.gain < _LEAST_GAIN:
        return {}
    starts = {(word, box) for word, _, box, _ in best.pairs}
    stops = {(word + span, box + boxes_spanned) for word, span, box, boxes_spanned in best.pairs}
    return {
        word: boxes[box]
        for word, span, box, boxes_spanned in best.pairs
        if span == boxes_spanned == 1 and (word, box) in stops and (word + 1, box + 1) in starts
    }


def _spans(lengths: NDArray[np.float64], space: float) -> NDArray[np.float64]:
    """The length of each span of words, of shape (words, `LONGEST_SPAN`); NaN past the end."""
    padded = np.pad(lengths + space, (0, LONGEST_SPAN - 1), constant_values=np.nan)
    return np.lib.stride_tricks.sliding_window_view(padded, LONGEST_SPAN).cumsum(axis=1) - space


def fit_scale(features: str, writers: list[Copies], rng: np.random.Generator) -> dict[str, object]:
    """The fields of `scales.json` for one feature set."""
    method = Words(features)
    signatures = [[sign(method, page) for page in copies] for copies in writers]
    questions = []
    for known in (0, 1):
        gallery = method.gallery([Reference(f"{at:04}", "", each[known]) for at, each in enumerate(signatures)])
        questions += [(gallery.compare([each[1 - known]]).nearest, at) for at, each in enumerate(signatures)]

    others = np.concatenate([np.delete(table, truth, axis=0).ravel() for table, truth in questions])
    usual = float(others[np.isfinite(others)].mean())
    wrong = (leads(np.delete(table, truth, axis=0), usual) for table, truth in questions)
    spread = float(np.mean([(lead * np.sqrt(trust))[trust > 0].std() for lead, trust in wrong]))
    sharpness = max(range(1, 41), key=lambda power: sum(log_probabilities(t, power)[at].sum() for t, at in questions))
    reject = np.quantile([table[truth].mean() for table, truth in questions], _ACCEPTED)
    calibration = fit([trial for table, truth in questions for trial in _trials(table, truth, usual, spread, rng)])
    return {
        "sharpness": sharpness,
        "usual": round(usual, 3),
        "spread": round(spread, 3),
        "reject": round(float(reject), 3),
        "weights": [round(weight, 3) for weight in calibration.weights],
        "bias": round(calibration.bias, 3),
    }


def _trials(table: Table, truth: int, usual: float, spread: float, rng: np.random.Generator) -> Iterator[Trial]:
    """The question with some of its words, against galleries of several sizes with and without its writer."""
    others = np.delete(np.arange(len(table)), truth)
    for size, enrolled, _ in product(_GALLERY_SIZES, (True, False), range(_DRAWS)):
        rows = rng.permutation(others)[:size]
        rows[0] = truth if enrolled else rows[0]
        columns = rng.permutation(table.shape[1])[: rng.integers(1, table.shape[1] + 3)]
        found = evidence(table[np.ix_(rows, columns)] + rng.normal(0, _DRIFT), usual, spread)
        found = found[np.isfinite(found).all(axis=1)]
        if len(found):
            yield Trial(found, 0 if enrolled else None)


def read_copies(copiste: Path) -> list[Copies]:
    """The repeated words of each writer in `pages.csv` whose first page has them."""
    first_pages: dict[str, str] = {}
    with (copiste / "pages.csv").open(encoding="utf-8", newline="") as text:
        for row in csv.DictReader(text):
            first_pages.setdefault(row["writer"], row["file"])
    writers = []
    for name in first_pages.values():
        with (copiste / name).open("rb") as file, open_scan(file) as scan:
            try:
                writers.append(repeated_words(scan.read(1).pixels))
            except TooLittleWriting:
                continue
    return [copies for copies in writers if copies]


def main(copiste: Path) -> None:
    writers = read_copies(copiste)
    scales = {features: fit_scale(features, writers, np.random.default_rng(0)) for features in FEATURES}
    Path(words.__file__).with_name("scales.json").write_text(json.dumps(scales, indent=2) + "\n", encoding="utf-8")
    print(f"Fitted on {sum(len(page.words) for page, _ in writers)} pairs of words by {len(writers)} writers.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
