"""The baseline for speed: the first step of Christlein's SIFT + VLAD + exemplar SVM pipeline, on one thread."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2


def sift(path: Path) -> None:
    """Read a scan as grey, binarise it by Otsu's threshold, then detect and describe its keypoints."""
    cv2.setNumThreads(1)
    _, binary = cv2.threshold(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    detector = cv2.SIFT_create(contrastThreshold=0.01, edgeThreshold=40, enable_precise_upscale=True)
    detector.detectAndCompute(binary, None)


def seconds_per_page(step: Callable[[Path], object], paths: Sequence[Path]) -> float:
    """The mean CPU time that this process spends in `step` on each of the scans."""
    start = time.process_time()
    for path in paths:
        step(path)
    return (time.process_time() - start) / len(paths)
