"""The speed of the method `patterns`: python -m tests.benchmarks.patterns_speed DATA [PAGES]"""

import sys
import time
from pathlib import Path

import cv2

from tests.benchmarks.sift import seconds_per_page, sift
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.reading.scans import open_scan

TARGET = 0.15


def read(path):
    with path.open("rb") as file, open_scan(file) as scan:
        return Page(scan.read(1).pixels)


def timed(step, *arguments):
    start = time.process_time()
    result = step(*arguments)
    return result, time.process_time() - start


def against_sift(name, paths):
    baseline = seconds_per_page(sift, paths)
    for variant in ("best", "paper"):
        seconds = seconds_per_page(lambda path, variant=variant: sign(Patterns(variant), read(path)), paths)
        print(f"{name}, {variant}: {seconds:.3f} s a page, {seconds / baseline:.3f} of SIFT's {baseline:.2f} s", end="")
        print(f" (target {TARGET})")


def batch_sizes(page):
    method = Patterns()
    for size in (1, 16, 128, None):
        batches = method.split(page, size)
        _, seconds = timed(list, map(method.describe, batches))
        print(f"batch size {size or 'default'}: {len(batches)} tasks for {seconds * 1000:.0f} ms of windowing in all")


def galleries(pages):
    """The references are a few real signatures, repeated under different names."""
    method = Patterns()
    signatures = [sign(method, page) for page in pages]
    print(f"a signature takes {sum(array.nbytes for array in signatures[0].values()) / 1000:.0f} kB")
    for count in (100, 1000):
        references = [Reference(f"writer-{i}", "", signatures[i % len(signatures)]) for i in range(count)]
        gallery, preparing = timed(method.gallery, references)
        _, ranking = timed(gallery.rank, signatures[:1])
        print(f"{count} references: {preparing:.2f} s to prepare, {ranking:.2f} s a question")


def main(data, count="3"):
    cv2.setNumThreads(1)
    chosen = {}
    for name in ("iam", "archive"):
        paths = sorted(Path(data, name).glob("*/*"))
        chosen[name] = paths[:: len(paths) // int(count)][: int(count)]
        against_sift(name, chosen[name])
    pages = [read(path) for path in chosen["iam"]]
    batch_sizes(pages[0])
    galleries(pages)


if __name__ == "__main__":
    main(*sys.argv[1:])
