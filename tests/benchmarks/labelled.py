"""Labelled sets of real scans, changed copies of their pages, and their `strokes` signatures."""

import csv
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from whosehand.errors import TooLittleWriting
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.methods.strokes.method import Strokes
from whosehand.reading.scans import open_scan


@dataclass(frozen=True)
class Labelled:
    path: Path
    writer: str
    document: str


def held_back(writer: str) -> bool:
    """Whether a writer is in the third that was kept out of sight while settings were chosen."""
    return hashlib.sha256(writer.encode()).digest()[1] % 3 == 0


def pages_of(folder: Path) -> list[Labelled]:
    with (folder / "pages.csv").open(encoding="utf-8") as listing:
        return [Labelled(folder / row["file"], row["writer"], row["document"]) for row in csv.DictReader(listing)]


def first_and_rest(pages: list[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Each writer's first page, and all the others."""
    first = {}
    for page in pages:
        first.setdefault(page.writer, page)
    return list(first.values()), [page for page in pages if page != first[page.writer]]


def read(path: Path) -> np.ndarray:
    with path.open("rb") as file, open_scan(file) as scan:
        return scan.read(1).pixels


def unchanged(grey):
    return grey


def smaller(grey):
    return cv2.resize(grey, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)


def larger(grey):
    return cv2.resize(grey, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


def skewed(grey):
    turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), 5, 1)
    return cv2.warpAffine(grey, turn, grey.shape[::-1], borderValue=float(np.median(grey)))


def compressed(grey):
    return cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 30])[1], cv2.IMREAD_GRAYSCALE)


def thicker(grey):
    return cv2.erode(grey, np.ones((2, 2), np.uint8))


def turned_left(grey):
    return cv2.rotate(grey, cv2.ROTATE_90_COUNTERCLOCKWISE)


def upside_down(grey):
    return cv2.rotate(grey, cv2.ROTATE_180)


def turned_right(grey):
    return cv2.rotate(grey, cv2.ROTATE_90_CLOCKWISE)


def two_lines(grey):
    """The top of a clean 300 dpi paragraph, down to the emptiest row between its second and third lines."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    profile = gaussian_filter1d((grey < 128).mean(axis=1), 15)
    lines, _ = find_peaks(profile, distance=100, height=profile.max() / 4)
    return grey if len(lines) < 3 else grey[: lines[1] + profile[lines[1] : lines[2]].argmin()]


@cache
def signature_of(page: Labelled, change: Callable = unchanged):
    """The page's signature, or None if it is refused."""
    try:
        return sign(Strokes(), Page(change(read(page.path))))
    except TooLittleWriting:
        return None


def gallery_of(pages: list[Labelled]):
    signed = [(page, signature_of(page)) for page in pages]
    return Strokes().gallery([Reference(page.writer, page.document, found) for page, found in signed if found])


def nearest_is_right(references: list[Labelled], questions: list[Labelled], change: Callable = unchanged) -> np.ndarray:
    """For each question, whether the nearest writer is its own. A refused page counts as wrong."""
    gallery = gallery_of(references)
    signed = [(page, signature_of(page, change)) for page in questions]
    return np.array(
        [
            bool(found) and gallery.writers[gallery.rank([found]).writers.argmax()] == page.writer
            for page, found in signed
        ]
    )


def retrieval(collection, writers: list[str], rerank: bool) -> tuple[np.ndarray, np.ndarray]:
    """Top-1 and average precision of each page against all the others; NaN for a writer's only page."""
    labels = np.array(writers)
    found, _ = collection.neighbours(range(len(labels)), len(labels) - 1, rerank)
    hits = labels[found] == labels[:, None]
    mates = np.where(hits.any(axis=1), hits.sum(axis=1), np.nan)
    precision = (hits * hits.cumsum(axis=1) / np.arange(1, len(labels))).sum(axis=1) / mates
    return np.where(np.isnan(mates), np.nan, hits[:, 0]), precision
