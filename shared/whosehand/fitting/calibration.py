"""Refit the calibration that ships with `strokes`: `python -m whosehand.fitting.calibration DATA`.

Only the `copiste` set in DATA is read (BAnQ, Copiste d'un jour, CC BY 4.0); the other pages are synthetic.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.errors import TooLittleWriting
from whosehand.fitting.specimens import Mask, collections, written_area
from whosehand.matching.candidates import Candidates
from whosehand.matching.confidence import Calibrations, Trial, fit
from whosehand.matching.profiles import Profiles
from whosehand.methods.strokes.calibration import FILE, Shipped, profiles
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.method import Strokes

Collection = Sequence[Profiles]
"""The pieces by each writer."""

_GALLERIES = {1: 1500, 2: 800, 5: 400, 15: 200, 48: 150}  # how many to draw, by their number of writers
_QUESTIONS = 12


def read(folder: Path) -> list[list[Mask]]:
    """The handwriting on each writer's pages."""
    pages = defaultdict(list)
    with (folder / "pages.csv").open(encoding="utf-8", newline="") as listing:
        for row in csv.DictReader(listing):
            grey = cv2.imread(str(folder / row["file"]), cv2.IMREAD_GRAYSCALE)
            pages[row["writer"]].append(written_area(np.asarray(grey, np.uint8)))
    return list(pages.values())


def sign_pieces(pieces: Sequence[NDArray[np.bool_]]) -> Profiles:
    """The profiles of those pieces that hold enough writing."""
    signatures = []
    for ink in pieces:
        with suppress(TooLittleWriting):
            signatures.append(describe_ink(ink).signature())
    return profiles(signatures)


def fit_calibrations(signed: Sequence[Collection], rng: np.random.Generator) -> Calibrations:
    """One calibration for each size of gallery."""
    return {
        size: fit([trial for _ in range(count) for trial in _trials(signed, size, rng)])
        for size, count in _GALLERIES.items()
    }


def _trials(signed: Sequence[Collection], size: int, rng: np.random.Generator) -> Iterator[Trial]:
    """Enrol one piece by each of `size` writers, from one collection or a mix of three, and ask about other pieces."""
    sources = rng.choice(len(signed), rng.choice([1, 1, 3]), replace=False)
    drawn = (signed[rng.choice(sources)][writer] for writer in rng.permutation(len(signed[0])))
    writers = [own[rng.permutation(len(own))] for own in islice(drawn, size + _QUESTIONS)]
    references = Profiles(
        np.array([own.vectors[0] for own in writers[:size]]), np.array([own.quality[0] for own in writers[:size]])
    )
    candidates = Candidates(references, np.arange(size))
    for truth, own in enumerate(writers[: min(size, _QUESTIONS)]):
        for piece in range(1, len(own)):
            yield Trial(candidates.evidence(own[[piece]]), truth)
    for stranger in writers[size:]:
        yield Trial(candidates.evidence(stranger[[0]]), None)


def main() -> None:
    parser = argparse.ArgumentParser(description="Refit the calibration of strokes, in place.")
    parser.add_argument("data", type=Path, help="the folder that holds copiste/")
    pages = read(parser.parse_args().data / "copiste")
    rng = np.random.default_rng(0)
    signed = [[sign_pieces(pieces) for pieces in collection] for collection in collections(pages, rng)]
    calibrations = fit_calibrations(signed, rng)
    fitted = Shipped(Strokes().version, len(pages), calibrations)
    Path(str(FILE)).write_text(json.dumps(asdict(fitted), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
