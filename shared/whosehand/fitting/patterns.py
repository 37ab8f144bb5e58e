"""Refit what the method `patterns` ships: `python -m whosehand.fitting.patterns DATA`.

It reads DATA/copiste (BAnQ, Copiste d'un jour, CC BY 4.0) and nothing else. Some writers become the background, and
the others calibrate the confidence: in galleries of several sizes, with much and little writing, and both as they are
and mirrored. Mirrored pages stand in for a script that is unlike the background's.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.matching.confidence import Calibration, Trial, fit
from whosehand.methods.patterns.components import Component, find_components
from whosehand.methods.patterns.gallery import PatternGallery, Weighing
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.patterns.model import Model, path_of, save_model
from whosehand.methods.patterns.similarity import RIVALS
from whosehand.methods.patterns.variants import VARIANTS
from whosehand.methods.protocol import Arrays, Reference
from whosehand.papers.patterns_pages import Sample, read_samples

_REFERENCE_SHARES = (1.0, 0.5, 0.25)
_QUESTION_SHARES = ((1.0, 0.5), (0.3, 0.15), (0.08, 0.04, 0.02))  # each writer is asked about with one from each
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
    parts = [_parts(each, rng) for each in writers[count:]]
    scripts = [list(_hands(method, parts, mirrored)) for mirrored in (False, True)]

    model = Model(Calibration((), 0.0), 0.0, 0.0, background)
    wrong = [(each.writers, each.gaps) for each, truth in _ask(method, model, scripts[0], (5,), rng) if truth is None]
    score, gap = np.mean(wrong, axis=(0, 2)).tolist()
    model = replace(model, typical_score=score, typical_gap=gap)
    asked = [answer for hands in scripts for answer in _ask(method, model, hands, _GALLERY_SIZES, rng)]
    return replace(model, calibration=fit([Trial(weighing.evidence, truth) for weighing, truth in asked]))


def _parts(pages: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """A reference from a writer's first page and questions from the last; from its two halves if there is only one."""
    first, last = find_components(pages[0].ink), find_components(pages[-1].ink)
    if len(pages) == 1:
        first, last = first[: len(first) // 2], first[len(first) // 2 :]
    inks = [_middle(first, rng.choice(_REFERENCE_SHARES), 1.0)]
    inks += [_middle(last, rng.choice(shares), rng.choice(_SCALES)) for shares in _QUESTION_SHARES]
    return [Sample.of(pages[0].writer, ink) for ink in inks]


def _middle(components: Sequence[Component], share: float, scale: float) -> NDArray[np.bool_]:
    """The ink of the components nearest the middle, resized. The top would not do: all start with one sentence."""
    corners = np.array([(each.y, each.x) for each in components])
    nearest = np.argsort(np.linalg.norm(corners - np.median(corners, axis=0), axis=1))
    kept = nearest[: math.ceil(share * len(components))]
    starts = corners[kept] - corners[kept].min(axis=0)
    ends = starts + [components[index].ink.shape for index in kept]
    image = np.zeros(ends.max(axis=0), dtype=np.uint8)
    for index, (top, left), (bottom, right) in zip(kept, starts, ends, strict=True):
        image[top:bottom, left:right][components[index].ink] = 255
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) > 127


def _hands(method: Patterns, writers: Sequence[Sequence[Sample]], mirrored: bool) -> Iterator[Hand]:
    for parts in writers:
        turned = [Sample.of(part.writer, np.fliplr(part.ink)) for part in parts] if mirrored else parts
        reference, *questions = (part.signature(method) for part in turned)
        if reference:
            yield Reference(parts[0].writer, "", reference), [question for question in questions if question]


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
