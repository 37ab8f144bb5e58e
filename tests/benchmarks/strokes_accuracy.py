"""Accuracy and robustness of `strokes` on real scans: python -m tests.benchmarks.strokes_accuracy [SECTION...]

Each figure is also given for the third of the writers that was held back while settings were chosen.
"""

import sys
from collections import Counter

import cv2
import numpy as np

from tests.benchmarks import labelled
from tests.benchmarks.labelled import first_and_rest, nearest_is_right, pages_of, retrieval, signature_of
from tests.conftest import DATA
from whosehand.methods.strokes.collection import Collection
from whosehand.synthetic import damage

SPOILT = [labelled.smaller, labelled.larger, labelled.skewed, labelled.compressed, labelled.thicker]
TURNED = [labelled.turned_left, labelled.upside_down, labelled.turned_right]


def report(what, values, pages):
    unseen = np.array([labelled.held_back(page.writer) for page in pages])
    whole, third = (100 * np.nanmean(part) for part in (values, values[unseen]))
    print(f"| {what} | {whole:.1f} | {third:.1f} | {np.isfinite(values).sum()} |", flush=True)


def report_retrieval(what, pages, signatures=None):
    collection = Collection(signatures or [signature_of(page) for page in pages])
    for rerank in (True, False):
        top, precision = retrieval(collection, [page.writer for page in pages], rerank)
        name = what if rerank else f"{what}, not re-ranked"
        report(f"{name}: top-1", top, pages)
        report(f"{name}: mAP", precision, pages)


def one_reference():
    for name, changes in {"iam": [*SPOILT, labelled.two_lines], "archive": [*SPOILT, *TURNED], "arabic": []}.items():
        references, questions = first_and_rest(pages_of(DATA / name))
        for change in [labelled.unchanged, *changes]:
            report(
                f"{name}, one reference, {change.__name__}", nearest_is_right(references, questions, change), questions
            )
    forms = pages_of(DATA / "iam-forms")
    report("iam-forms against iam", nearest_is_right(first_and_rest(pages_of(DATA / "iam"))[0], forms), forms)


def similar():
    pages = pages_of(DATA / "icdar13-train")
    report_retrieval("icdar13-train", pages)

    rng = np.random.default_rng(0)
    kept = {writer: rng.choice([1, 1, 1, 1, 2, 3, 4]) for writer in sorted({page.writer for page in pages})}
    thinned = []
    for index in rng.permutation(len(pages)):
        kept[pages[index].writer] -= 1
        if kept[pages[index].writer] >= 0:
            thinned.append(pages[index])
    report_retrieval("icdar13-train, most writers with one page", thinned)
    report_retrieval("iam with iam-strangers", pages_of(DATA / "iam") + pages_of(DATA / "iam-strangers"))

    report_retrieval(
        "archive with archive-strangers", pages_of(DATA / "archive") + pages_of(DATA / "archive-strangers")
    )


def dominant_writer():
    """Pages are cut into six strips, to give the writer with most pages a third of a collection of some size."""
    pages = pages_of(DATA / "archive")
    most = Counter(page.writer for page in pages).most_common(1)[0][0]
    strips = [strip for page in pages if page.writer == most for strip in _strips(page)]
    size = 3 * len(strips)
    for page in pages:
        if page.writer != most and len(strips) < size:
            strips += _strips(page)[2:4]
    report_retrieval("strips of archive, one writer with a third", *map(list, zip(*strips, strict=True)))


def _strips(page):
    cuts = [lambda grey, strip=strip: np.array_split(grey, 6)[strip] for strip in range(6)]
    return [(page, signature) for cut in cuts if (signature := signature_of(page, cut))]


def across_documents():
    pages = pages_of(DATA / "archive")
    writers, documents = (np.array([getattr(page, key) for page in pages]) for key in ("writer", "document"))
    asked = [index for index, page in enumerate(pages) if len(set(documents[writers == page.writer])) > 1]
    gallery = labelled.gallery_of(pages)
    right = []
    for index in asked:
        ranking = gallery.rank([signature_of(pages[index])], np.flatnonzero(documents == documents[index]).tolist())
        right.append(gallery.writers[ranking.writers.argmax()] == writers[index])
    report("archive, across documents only", np.array(right), [pages[index] for index in asked])
    found, _ = Collection([signature_of(page) for page in pages]).neighbours(asked, len(pages))
    right = [
        writers[row[documents[row] != documents[index]][0]] == writers[index]
        for index, row in zip(asked, found, strict=True)
    ]
    report("archive, across documents only, through similar", np.array(right), [pages[index] for index in asked])


def shared_clutter():
    """The mean cosine (x 100) between different writers' pages, clean and with the very same thing added."""
    pages = first_and_rest(pages_of(DATA / "iam"))[1][:20]
    for add in (None, damage.black_border, damage.ruler, damage.printed_form):

        def change(grey, add=add):
            return add(grey, np.random.default_rng(0)) if add else grey

        vectors = np.array([signature_of(page, change)["vector"] for page in pages], np.float32)
        alike = vectors @ vectors.T
        np.fill_diagonal(alike, np.nan)
        report(f"iam, cosine between writers, {add.__name__ if add else 'clean'}", np.nanmean(alike, axis=1), pages)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print("| What | All writers, % | Held-back writers, % | Pages |\n|---|---|---|---|")
    for section in (one_reference, similar, dominant_writer, across_documents, shared_clutter):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
