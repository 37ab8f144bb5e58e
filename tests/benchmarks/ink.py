"""What the finder of handwriting refuses, keeps and turns, and what it costs.

python -m tests.benchmarks.ink [CLONES]

With CLONES, the folder that docs/fitting.md describes, it also measures the documents that nothing was fitted on.
"""

import csv
import hashlib
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from tests.conftest import DATA
from whosehand.errors import TooLittleWriting
from whosehand.fitting.corpus import filled, open_pages, read_layout
from whosehand.ink.handwriting import find_handwriting

BY_WRITER = (
    *("iam", "iam-strangers", "iam-forms", "icdar13-train", "archive", "archive-strangers"),
    *("arabic", "arabic-lines", "arabic-words", "same-text", "telugu"),
)
WHOLE = "volume", "versos", "mixed-box", "years"
BINARISED = "iam", "icdar13-train", "arabic", "arabic-lines"
NOT_WRITTEN = "blank", "typescript", "title-leaf"
MARGIN = 0.005  # of a page's longer side: outlines often cut through ascenders and descenders


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def is_kept_back(writer):
    """Whether a writer is among the third on whom no setting was chosen."""
    return hashlib.sha256(writer.encode()).digest()[1] % 3 == 0


def found_in(grey):
    try:
        return find_handwriting(grey)
    except TooLittleWriting:
        return None


def of(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)}"


def within_lines(ink, layout):
    """The share of the ink within the publisher's lines, as they are and with a margin."""
    lines, side = filled(layout.lines, ink.shape), 2 * round(MARGIN * max(ink.shape)) + 1
    widened = cv2.dilate(lines.view(np.uint8), np.ones((side, side), np.uint8)) > 0
    return lines[ink].mean(), widened[ink].mean()


def say_shares(name, shares):
    (mean, wide_mean), (median, wide_median) = np.mean(shares, axis=0), np.median(shares, axis=0)
    print(
        f"{name}: ink within the lines of {len(shares)} pages: mean {mean:.3f}, median {median:.3f}; "
        f"with a margin {wide_mean:.3f}, {wide_median:.3f}"
    )


def measure_set(name):
    counts, changed, shares, seconds = defaultdict(list), [], [], []
    for index, row in enumerate(rows(DATA / name / "pages.csv")):
        grey, start = read(DATA / name / row["file"]), time.process_time()
        found = found_in(grey)
        seconds.append(time.process_time() - start)
        if row["writer"] in NOT_WRITTEN:
            counts[f"{row['writer']} refused"].append(found is None)
            continue
        counts["refused"].append(found is None)
        if is_kept_back(row["writer"]) and name in BY_WRITER:
            counts["refused, of the writers kept back"].append(found is None)
        if found is None:
            continue
        counts["upright pages turned"].append(found.turn.quarters != 0)
        if is_kept_back(row["writer"]) or name in WHOLE:
            for quarters in (1, 2, 3) if name == "archive" else (1 + index % 3,):
                turned = found_in(np.ascontiguousarray(np.rot90(found.turn.upright(grey), quarters)))
                counts["turns found"].append(turned is not None and turned.turn.quarters == quarters)
        if name in BINARISED:
            changed.append((found.ink != (grey < 128)).sum() / (grey < 128).sum())
        if name == "volume":
            alto = DATA / name / "alto" / Path(row["file"]).with_suffix(".xml").name
            if layout := read_layout(alto.read_bytes(), grey.shape[::-1]):
                shares.append(within_lines(found.ink, layout))
    print(
        f"{name}: {'; '.join(f'{what} {of(each)}' for what, each in counts.items())}; {1000 * np.mean(seconds):.0f} ms"
    )
    if changed:
        print(f"{name}: {np.mean(changed):.2%} of the ink changed on average, {max(changed):.1%} at most")
    if shares:
        say_shares(name, shares)


def measure_glosses():
    refused = []
    for row in rows(DATA / "volume" / "glosses.csv"):
        if "margin" in row["kind"]:
            x, y, width, height = cv2.boundingRect(np.array(row["polygon"].split(), np.int32).reshape(-1, 2))
            refused.append(found_in(read(DATA / "volume" / row["file"])[y : y + height, x : x + width]) is None)
    print(f"volume: marginal glosses refused {of(refused)}")


def measure_held_out(clones):
    refused, shares = defaultdict(list), defaultdict(list)
    for page in open_pages(DATA, clones):
        if page.held_out:
            grey, layout = page.read()
            found = found_in(grey)
            refused["print" if page.printed else "handwriting"].append(found is None)
            if found and layout and not page.printed:
                shares[page.collection].append(within_lines(found.ink, layout))
    print(f"held out: {'; '.join(f'{kind} refused {of(each)}' for kind, each in refused.items())}")
    for collection, each in shares.items():
        say_shares(f"held out, {collection}", each)


def main():
    cv2.setNumThreads(1)
    measure_glosses()
    for name in (*WHOLE, *BY_WRITER):
        measure_set(name)
    if len(sys.argv) > 1:
        measure_held_out(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
