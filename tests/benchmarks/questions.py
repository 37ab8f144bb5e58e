"""Comparing, grouping and changes on real scans: `python -m tests.benchmarks.questions`."""

from itertools import combinations

import numpy as np

from tests.benchmarks.signed_sets import by_writer, run_parts
from whosehand.evaluation.measures import calibration_error
from whosehand.methods.strokes import questions

SETS = ("iam", "archive", "books")


def equal_error_rate(same, different):
    bars = np.unique([*same, *different])
    missed = np.searchsorted(np.sort(same), bars) / len(same)
    accepted = 1 - np.searchsorted(np.sort(different), bars) / len(different)
    nearest = np.abs(missed - accepted).argmin()
    return (missed[nearest] + accepted[nearest]) / 2


def comparing(pages):
    for name in filter(pages.load, SETS):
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
    for name in filter(pages.load, SETS):
        readable = pages.readable(name)
        hands, writers = questions.group([page.signature for page in readable]), [page.writer for page in readable]
        print(
            f"{name}: adjusted Rand index {adjusted_rand_index(writers, hands):.3f}; "
            f"{hands.max() + 1} hands for {len(set(writers))} writers"
        )


def same_hand(pages):
    hands = questions.group([page.signature for page in pages])
    return hands[:, None] == hands


def unrelated_pages(pages):
    """How many pairs of pages are grouped otherwise once the pages of `iam-strangers` are added."""
    for name in ("archive", "volume", "years"):
        own = pages.readable(name)
        before, after = same_hand(own), same_hand(own + pages.readable("iam-strangers"))[: len(own), : len(own)]
        print(f"{name}: {(before != after).sum() // 2} of {(before.sum() - len(own)) // 2} pairs in one hand change")


def register(writers, rng):
    """The pages of 4 to 20 writers, one after another; those with more than three pages come back for a second run."""
    runs = []
    for writer in rng.permutation(len(writers))[: rng.integers(4, 21)]:
        own = [writers[writer][index] for index in rng.permutation(len(writers[writer]))]
        runs += [own[: len(own) // 2], own[len(own) // 2 :]] if len(own) > 3 else [own]
    return [page for run in rng.permutation(len(runs)) for page in runs[run]]


def changes(pages):
    writers, rng = list(by_writer(pages.readable("archive", True)).values()), np.random.default_rng(0)
    true, confidences = [], []
    for _ in range(100):
        volume = register(writers, rng)
        names = np.array([page.writer for page in volume])
        true += list(names[1:] != names[:-1])
        confidences += list(questions.runs([page.signature for page in volume]).confidences[1:])
    true, confidences = np.array(true), np.array(confidences)
    found = np.isfinite(confidences)
    hits = np.sum(true & found)
    print(
        f"archive, 100 registers: F1 {2 * hits / (true.sum() + found.sum()):.3f}, precision {hits / found.sum():.3f}, "
        f"recall {hits / true.sum():.3f}; calibration error {calibration_error(confidences[found], true[found]):.3f}"
    )
    leaves = [(own, other[0]) for own in writers if len(own) > 2 for other in writers if other is not own]
    alone = [
        np.isfinite(questions.runs([page.signature for page in (*own[:2], leaf, *own[2:])]).confidences[2:4]).all()
        for own, leaf in leaves
    ]
    print(f"archive: a single leaf by another writer is a run of its own in {sum(alone)} of {len(alone)} tries")


def volumes(pages):
    zola = [page for page in pages.readable("archive") if page.writer == "zola"]
    for name, volume in {"volume": pages.readable("volume"), "versos": pages.readable("versos"), "zola": zola}.items():
        if volume:
            runs = questions.runs([page.signature for page in volume])
            changed = np.flatnonzero(np.isfinite(runs.confidences))
            places = [f"{volume[at].name} ({runs.confidences[at]:.2f})" for at in changed]
            print(f"{name}: {runs.hands.max() + 1} hands, changing at {', '.join(places) or 'no page'}")


if __name__ == "__main__":
    run_parts(__doc__, comparing, grouping, unrelated_pages, changes, volumes)
