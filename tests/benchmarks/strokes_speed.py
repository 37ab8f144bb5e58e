"""CPU time of `strokes` against the SIFT baseline: python -m tests.benchmarks.strokes_speed [EVERY]

SIFT is slow, so it is timed on every eighth page of `archive` unless EVERY says otherwise.
"""

import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from tests.benchmarks.labelled import first_and_rest, pages_of, read
from tests.benchmarks.sift import seconds_per_page, sift
from tests.conftest import DATA
from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Page, sign
from whosehand.methods.strokes.method import Strokes

STEPS = {
    "SIFT baseline": sift,
    "decoding alone": read,
    "decoding and ink": lambda path: find_ink(read(path)),
    "file to signature": lambda path: sign(Strokes(), Page(read(path))),
}


def command_seconds(pages):
    """The CPU time of `whosehand identify` and all its processes, with each writer's first page as the reference."""
    with tempfile.TemporaryDirectory() as folder:
        known, questioned = Path(folder, "known.csv"), Path(folder, "questioned.csv")
        for path, part in zip((known, questioned), first_and_rest(pages), strict=True):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("file", "writer"), *((page.path.resolve(), page.writer) for page in part)])
        command = [Path(sys.executable).with_name("whosehand"), "identify", questioned, "--known", known]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(every="8"):
    cv2.setNumThreads(1)
    pages = pages_of(DATA / "archive")
    signature = STEPS["file to signature"](pages[0].path)  # also loads the model
    timed = [[seconds_per_page(step, [page.path]) for step in STEPS.values()] for page in pages[:: int(every)]]
    seconds = dict(zip(STEPS, np.mean(timed, axis=0), strict=True))
    seconds[f"whole identify command over {len(pages)} pages"] = command_seconds(pages) / len(pages)
    print("| Step | CPU ms a page | Times cheaper than SIFT |\n|---|---|---|")
    for step, each in seconds.items():
        print(f"| {step} | {1000 * each:.0f} | {seconds['SIFT baseline'] / each:.1f} |")
    print(f"\nA signature holds {sum(array.nbytes for array in signature.values()):,} bytes.")


if __name__ == "__main__":
    main(*sys.argv[1:])
