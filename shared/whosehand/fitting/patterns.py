"""Refit what the method `patterns` ships: `python -m whosehand.fitting.patterns DATA`.

It reads DATA/copiste (BAnQ, Copiste d'un jour, CC BY 4.0) and nothing else. Some writers become the background, and
the others calibrate the confidence: in galleries of several sizes, with much and little writing, and both as they are
and mirrored. Mirrored pages stand in for a script that is unlike the background's.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibration, Trial, fit
from whosehand.methods.patterns.gallery import PatternGallery, Weighing
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.patterns.model import Model, path_of, save_model
from whosehand.methods.patterns.similarity import RIVALS
from whosehand.methods.patterns.variants import VARIANTS
from whosehand.methods.protocol import Arrays, Reference
from whosehand.papers.patterns_pages import Sample, read_samples

_REFERENCE_SHARES = (1.0, 0.5, 0.25)
_QUESTION_SHARES = ((1.0, 0.5), (0.25, 0.12, 0.06))  # each writer is asked about with one share from each
_SCALES = (1.0, 1.0, 0.7)
_GALLERY_SIZES = (1, 2, 5, 1000)

Hand = tuple[Reference, list[Arrays]]
"""One writer's reference, and questions by the same writer."""


def refit(method: Patterns, samples: Sequence[Sample], rng: np.random.Generator) -> Model:
    """The model of one variant. Writers with the fewest pages become the background."""
    pages = defaultdict(list)
    for sample in samples:
        pages[sample.writer].append(sample)
    writers = sorted(pages.values(), key=len)
    count = RIVALS if method.settings.rivals else 0
    background = [method.sign_ink(each[0].ink) for each in writers[:count]]
    scripts = [list(_hands(method, writers[count:], mirrored, rng)) for mirrored in (False, True)]

    model = Model(Calibration((), 0.0), 0.0, 1.0, background)
    wrong = [each.writers for each, truth in _ask(method, model, scripts[0], (5,), rng) if truth is None]
    model = replace(model, score_mean=float(np.mean(wrong)), score_spread=float(np.std(wrong)))
    asked = [answer for hands in scripts for answer in _ask(method, model, hands, _GALLERY_SIZES, rng)]
    return replace(model, calibration=fit([Trial(weighing.evidence, truth) for weighing, truth in asked]))


def _hands(
    method: Patterns, writers: Sequence[Sequence[Sample]], mirrored: bool, rng: np.random.Generator
) -> Iterator[Hand]:
    def sign(ink: NDArray[np.bool_], shares: Sequence[float], scale: float) -> Arrays | None:
        share = rng.choice(shares)  # from the middle: every page starts with a label and the same sentence
        part = _rows(ink, (1 - share) / 2, (1 + share) / 2)[:, :: -1 if mirrored else 1]
        shades = cv2.resize(part * np.uint8(255), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return Sample.of("", shades > 127).signature(method)

    for pages in writers:
        first, last = pages[0].ink, pages[-1].ink
        if len(pages) == 1:
            first, last = _rows(first, 0, 0.5), _rows(first, 0.5, 1)
        if reference := sign(first, _REFERENCE_SHARES, 1.0):
            questions = [sign(last, shares, rng.choice(_SCALES)) for shares in _QUESTION_SHARES]
            yield Reference(pages[0].writer, "", reference), [question for question in questions if question]


def _rows(ink: NDArray[np.bool_], start: float, end: float) -> NDArray[np.bool_]:
    """The rows between two shares of the ink, counted from the top."""
    above = np.cumsum(np.count_nonzero(ink, axis=1))
    top, bottom = np.searchsorted(above, [start * above[-1], end * above[-1]])
    return ink[top : bottom + 2]


def _ask(
    method: Patterns, model: Model, hands: Sequence[Hand], sizes: Sequence[int], rng: np.random.Generator
) -> Iterator[tuple[Weighing, int | None]]:
    """Each question against a gallery of each size with its writer, and one without; and where the writer stands."""
    for own, questions in hands:
        others = [reference for reference, _ in hands if reference is not own]
        for size in sizes:
            drawn = [others[index] for index in rng.permutation(len(others))[:size]]
            for references in ([own, *drawn[1:]], drawn):
                gallery = PatternGallery(references, method.settings, model, method.divide)
                truth = gallery.writers.index(own.writer) if own.writer in gallery.writers else None
                yield from ((gallery.weigh(question), truth) for question in questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds copiste/pages.csv")
    samples = read_samples(parser.parse_args().data / "copiste")
    for variant in VARIANTS:
        model = refit(Patterns(variant), samples, np.random.default_rng(0))
        save_model(model, path_of(variant))
        print(f"{path_of(variant)}: {model.calibration}")


if __name__ == "__main__":
    main()
