"""What finding the ink costs beside the SIFT baseline, and how much of clean pages it changes.

python -m tests.benchmarks.ink
"""

import time

import cv2
import numpy as np

from tests.benchmarks.sift import seconds_per_page, sift
from tests.conftest import DATA
from whosehand.ink.handwriting import find_ink


def main():
    cv2.setNumThreads(1)
    paths = sorted((DATA / "archive").glob("*/*"))[::16]
    pages = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths] * 3
    start = time.process_time()
    for grey in pages:
        find_ink(grey)
    ink = (time.process_time() - start) / len(pages)
    baseline = seconds_per_page(sift, paths)
    print(f"{len(paths)} archive pages: ink {1000 * ink:.0f} ms, SIFT {1000 * baseline:.0f} ms, 1/{baseline / ink:.0f}")

    for collection in ("iam", "icdar13-train"):
        clean = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted((DATA / collection).glob("*/*")))
        changed = [(find_ink(grey) != (grey < 128)).sum() / (grey < 128).sum() for grey in clean]
        print(f"{collection}: {np.mean(changed):.2%} of the ink changed on average, {max(changed):.1%} at most")


if __name__ == "__main__":
    main()
