"""Confidence, comparing, grouping and changes on real scans: `python -m tests.benchmarks.questions [PART ...]`."""

import argparse
import pickle
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from tests.benchmarks.labelled import pages_of, read
from tests.conftest import DATA
from whosehand.errors import TooLittleWriting
from whosehand.evaluation.measures import calibration_error
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.methods.strokes import questions
from whosehand.methods.strokes.method import Strokes

SETS = ("iam", "archive")


def scans(name):
    return ((page, read(page.path)) for page in pages_of(DATA / name))


def disguise(grey, rng):
    """Crop up to 15% from each side, and rescale by 0.6 to 1.3."""
    top, bottom, left, right = (rng.uniform(0, 0.15, 4) * np.repeat(grey.shape, 2)).astype(int)
    zoom = rng.uniform(0.6, 1.3)
    cropped = grey[top : grey.shape[0] - bottom, left : grey.shape[1] - right]
    return cv2.resize(cropped, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


class Pages:
    """The signed pages of each set. One with too little writing has the signature None."""

    def __init__(self, folder):
        self.folder, self.load = folder, cache(self._load)

    def _load(self, name, disguised=False):
        kept = self.folder and self.folder / f"{name}-{disguised}-{Strokes().version}.pickle"
        if kept and kept.exists():
            return pickle.loads(kept.read_bytes())
        rng, pages = np.random.default_rng(0), []
        for page, grey in scans(name):
            try:
                signature = sign(Strokes(), Page(disguise(grey, rng) if disguised else grey))
            except TooLittleWriting:
                signature = None
            pages.append(Reference(page.writer, page.document, signature))
        if kept:
            kept.write_bytes(pickle.dumps(pages))
        return pages

    def readable(self, name, disguised=False):
        return [page for page in self.load(name, disguised) if page.signature]


def by_writer(pages):
    writers = {}
    for page in pages:
        writers.setdefault(page.writer, []).append(page)
    return writers


def answers(references, asked):
    """Rows of: whether the writer is enrolled, whether the nearest is right, the confidence, whether it was named."""
    gallery = Strokes().gallery([page for page in references if page.signature])
    enrolled = {page.writer for page in references}
    for page in asked:
        if page.signature is None:
            yield page.writer in enrolled, False, 0, False
        else:
            ranking = gallery.rank([page.signature])
            right = gallery.writers[ranking.writers.argmax()] == page.writer
            yield page.writer in enrolled, right, ranking.confidence, ranking.identified


def report(label, rows):
    known, right, confidence, named = map(np.array, zip(*rows, strict=True))
    print(
        f"{label}: nearest right {right[known].mean():.1%}, named rightly {(named & right)[known].mean():.1%}, "
        f"wrongly {(named & ~right)[known].mean():.1%} of {known.sum()}; "
        f"strangers named {named[~known].mean():.1%} of {(~known).sum()}; "
        f"calibration error {calibration_error(confidence, right):.3f}"
    )


def naming(pages):
    """Each writer's first page is enrolled. Small galleries take every writer in turn, with those listed next."""
    for name in SETS:
        writers, strangers = list(by_writer(pages.load(name)).values()), pages.load(f"{name}-strangers")
        others = [page for own in writers for page in own[1:]]
        report(f"{name}, all writers", answers([own[0] for own in writers], others + strangers))
        rng = np.random.default_rng(0)
        for size in (1, 2, 5):
            rows = []
            for start in range(len(writers)):
                chosen = [writers[(start + step) % len(writers)] for step in range(size)]
                names = {own[0].writer for own in chosen}
                known = [page for own in chosen for page in own[1:]]
                unknown = strangers + [page for page in others if page.writer not in names]
                drawn = [unknown[index] for index in rng.permutation(len(unknown))[: len(known)]]
                if any(own[0].signature for own in chosen):
                    rows += answers([own[0] for own in chosen], known + drawn)
            report(f"{name}, {size} enrolled", rows)


def lone_writers(pages):
    """One or two writers of `arabic` are enrolled. A stranger's first page has the same text as the references."""
    writers = list(by_writer(pages.readable("arabic")).values())
    for size in (1, 2):
        for label, theirs in (("other text", slice(1, None)), ("the same text", slice(1))):
            rows = []
            for start in range(len(writers)):
                turned = writers[start:] + writers[:start]
                asked = [page for own in turned[:size] for page in own[1:]]
                asked += [page for own in turned[size:] for page in own[theirs]]
                rows += answers([own[0] for own in turned[:size]], asked)
            report(f"arabic, {size} enrolled, strangers with {label}", rows)


def equal_error_rate(same, different):
    bars = np.unique([*same, *different])
    missed = np.searchsorted(np.sort(same), bars) / len(same)
    accepted = 1 - np.searchsorted(np.sort(different), bars) / len(different)
    nearest = np.abs(missed - accepted).argmin()
    return (missed[nearest] + accepted[nearest]) / 2


def comparing(pages):
    for name in SETS:
        pairs = list(combinations(pages.readable(name), 2))
        same = np.array([a.writer == b.writer for a, b in pairs])
        rows = [questions.compare(a.signature, b.signature) for a, b in pairs]
        ratios, verdicts = np.array([row.likelihood_ratio for row in rows]), np.array([row.verdict for row in rows])
        print(
            f"{name}: equal error rate {equal_error_rate(ratios[same], ratios[~same]):.1%}; "
            f"of {same.sum()} pairs by one writer, {(verdicts[same] == 'different').mean():.1%} called different; "
            f"of {(~same).sum()} by two, {(verdicts[~same] == 'same').mean():.2%} called the same"
        )


def adjusted_rand_index(truth, found):
    above = np.triu_indices(len(truth), 1)
    a, b = ((np.array(labels)[:, None] == np.array(labels))[above] for labels in (truth, found))
    chance = a.sum() * b.sum() / len(a)
    return ((a & b).sum() - chance) / ((a.sum() + b.sum()) / 2 - chance)


def grouping(pages):
    for name in SETS:
        readable = pages.readable(name)
        hands, writers = questions.group([page.signature for page in readable]), [page.writer for page in readable]
        print(
            f"{name}: adjusted Rand index {adjusted_rand_index(writers, hands):.3f}; "
            f"{hands.max() + 1} hands for {len(set(writers))} writers"
        )


def register(writers, rng):
    """The pages of 4 to 20 writers, one after another; those with more than three pages come back for a second run."""
    runs = []
    for writer in rng.permutation(len(writers))[: rng.integers(4, 21)]:
        own = [writers[writer][index] for index in rng.permutation(len(writers[writer]))]
        runs += [own[: len(own) // 2], own[len(own) // 2 :]] if len(own) > 3 else [own]
    return [page for run in rng.permutation(len(runs)) for page in runs[run]]


def changes(pages):
    writers, rng = list(by_writer(pages.readable("archive", True)).values()), np.random.default_rng(0)
    true, found = [], []
    for _ in range(100):
        volume = register(writers, rng)
        names = np.array([page.writer for page in volume])
        true += list(names[1:] != names[:-1])
        found += list(np.diff(questions.runs([page.signature for page in volume])) != 0)
    hits = np.sum(np.array(true) & found)
    print(
        f"archive, 100 registers: F1 {2 * hits / (sum(true) + sum(found)):.3f}, "
        f"precision {hits / sum(found):.3f}, recall {hits / sum(true):.3f}"
    )


def splice(upper, lower):
    width = max(upper.shape[1], lower.shape[1])
    halves = upper[: len(upper) // 2], lower[len(lower) // 2 :]
    return np.vstack([np.pad(half, ((0, 0), (0, width - half.shape[1])), constant_values=255) for half in halves])


def second_hands(_):
    greys = [grey for _, grey in scans("iam")]
    single = [questions.second_hand(Page(grey)) is not None for grey in greys[1::2]]
    firsts = [greys[::2][index] for index in np.random.default_rng(0).permutation(len(greys) // 2)]
    misses = []
    for upper, lower in zip(firsts, firsts[1:] + firsts[:1], strict=True):
        page = splice(upper, lower)
        if box := questions.second_hand(Page(page)):
            misses.append(min(abs(edge - len(upper) // 2) for edge in (box[1], box[1] + box[3])) / len(page))
    print(
        f"iam: {len(misses)} of {len(firsts)} spliced pages flagged, {sum(miss < 0.1 for miss in misses)} of them "
        f"with an edge within a tenth of the page of the seam; {sum(single)} of {len(single)} single hands flagged"
    )


def main():
    parts = {part.__name__: part for part in (naming, lone_writers, comparing, grouping, changes, second_hands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default, all")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep signatures between runs")
    options = parser.parse_args()
    pages = Pages(options.cache)
    for name in options.parts or parts:
        print(f"# {name}")
        parts[name](pages)


if __name__ == "__main__":
    main()
