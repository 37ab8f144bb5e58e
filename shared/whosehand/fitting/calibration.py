"""Refit the calibration that ships with `strokes`: `python -m whosehand.fitting.calibration DATA`.

Only the `copiste` set in DATA is read (BAnQ, Copiste d'un jour, CC BY 4.0).
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from whosehand.errors import TooLittleWriting
from whosehand.fitting.specimens import STYLES, Mask, pieces, written_area
from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibrations, Trial, fit
from whosehand.matching.profiles import Profiles
from whosehand.methods.protocol import Arrays
from whosehand.methods.strokes.calibration import FILE, Shipped, profiles
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.method import Strokes
from whosehand.methods.strokes.second_hand import sharpest_contrast

Specimens = Mapping[str, Sequence[Sequence[Arrays]]]
"""For each writer and each style, the signatures of their pieces."""

_GALLERIES = {1: 1200, 2: 600, 5: 300, 15: 150, 48: 100}  # how many to draw, by their number of writers
_QUESTIONS = 12
_FALSE_ALARMS = 0.03


def read(folder: Path) -> dict[str, list[Mask]]:
    """The handwriting on each writer's pages."""
    pages = defaultdict(list)
    with (folder / "pages.csv").open(encoding="utf-8", newline="") as listing:
        for row in csv.DictReader(listing):
            grey = cv2.imread(str(folder / row["file"]), cv2.IMREAD_GRAYSCALE)
            pages[row["writer"]].append(written_area(np.asarray(grey, np.uint8)))
    return pages


def sign_pieces(pages: Mapping[str, Sequence[Mask]], rng: np.random.Generator) -> Specimens:
    """Cut, disguise and sign every writer's pages."""
    specimens: dict[str, list[list[Arrays]]] = {writer: [[] for _ in STYLES] for writer in pages}
    for index, style in enumerate(STYLES):
        for writer, ink in pieces(pages, style, rng):
            with suppress(TooLittleWriting):
                specimens[writer][index].append(describe_ink(ink).signature())
    return specimens


def fit_calibrations(specimens: Specimens, rng: np.random.Generator) -> Calibrations:
    """One calibration for each size of gallery."""
    embedded = [[profiles(signatures) for signatures in styles] for styles in specimens.values()]
    return {
        size: fit([trial for _ in range(count) for trial in _trials(embedded, size, rng)])
        for size, count in _GALLERIES.items()
    }


def _trials(embedded: Sequence[Sequence[Profiles]], size: int, rng: np.random.Generator) -> Iterator[Trial]:
    """Enrol one piece by each of `size` writers, in one style or a mix of three, and ask about other pieces."""
    styles = rng.choice(len(STYLES), rng.choice([1, 1, 3]), replace=False)
    writers = [embedded[writer][rng.choice(styles)] for writer in rng.permutation(len(embedded))]
    enrolled = [int(rng.integers(len(own))) for own in writers[:size]]
    references = Profiles(
        np.array([own.vectors[piece] for own, piece in zip(writers, enrolled, strict=False)]),
        np.array([own.reliability[piece] for own, piece in zip(writers, enrolled, strict=False)]),
    )
    candidates = Candidates(references, np.arange(size))
    known = [
        (writer, piece) for writer in range(size) for piece in range(len(writers[writer])) if piece != enrolled[writer]
    ]
    for writer, piece in rng.permutation(known)[:_QUESTIONS]:
        yield Trial(candidates.evidence(writers[writer][[piece]]), int(writer))
    for stranger in writers[size:][:_QUESTIONS]:
        yield Trial(candidates.evidence(stranger[[int(rng.integers(len(stranger)))]]), None)


def fit_second_hand(pages: Mapping[str, Sequence[Mask]]) -> float:
    """The contrast that few pages by a single hand exceed."""
    contrasts = []
    for mask in (mask for masks in pages.values() for mask in masks):
        with suppress(TooLittleWriting):
            contrasts.append(sharpest_contrast(describe_ink(mask > 127))[0])
    return float(np.quantile([contrast for contrast in contrasts if np.isfinite(contrast)], 1 - _FALSE_ALARMS))


def main() -> None:
    parser = argparse.ArgumentParser(description="Refit the calibration of strokes, in place.")
    parser.add_argument("data", type=Path, help="the folder that holds copiste/")
    pages = read(parser.parse_args().data / "copiste")
    rng = np.random.default_rng(0)
    calibrations = fit_calibrations(sign_pieces(pages, rng), rng)
    fitted = Shipped(Strokes().version, len(pages), calibrations, fit_second_hand(pages))
    Path(str(FILE)).write_text(json.dumps(asdict(fitted), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
