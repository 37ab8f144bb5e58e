"""The labelled sets as `strokes` signatures, split into the writers that settings were chosen on and the others."""

import argparse
import hashlib
import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from tests.benchmarks.labelled import held_back, pages_of, read
from tests.conftest import DATA
from whosehand.errors import TooLittleWriting
from whosehand.fitting.corpus import open_pages
from whosehand.methods.protocol import Page
from whosehand.methods.strokes.method import Strokes

_TOO_FEW_TO_SPLIT = "volume", "years", "versos", "mixed-box"


@dataclass(frozen=True, eq=False)
class Signed:
    """It serves as a `Reference`. A page with too little writing has the signature None."""

    writer: str
    document: str
    signature: dict | None
    name: str


def disguise(grey, rng):
    """Crop up to 15% from each side, and rescale by 0.6 to 1.3."""
    top, bottom, left, right = (rng.uniform(0, 0.15, 4) * np.repeat(grey.shape, 2)).astype(int)
    zoom = rng.uniform(0.6, 1.3)
    cropped = grey[top : grey.shape[0] - bottom, left : grey.shape[1] - right]
    return cv2.resize(cropped, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


class Sets:
    """`books` are the handwritten documents of corpus.csv that nothing was fitted on, and need the `clones`."""

    def __init__(self, writers="all", cache_folder=None, clones=None):
        self.writers, self.clones, self._folder, self.load = writers, clones, cache_folder, cache(self._load)

    def readable(self, name, disguised=False):
        return [page for page in self.load(name, disguised) if page.signature]

    def _load(self, name, disguised=False):
        return [
            Signed(writer, document, self._signature(f"{name}/{writer}/{file}", grey, disguised), file)
            for writer, document, file, grey in self._scans(name)
            if self.writers == "all" or name in _TOO_FEW_TO_SPLIT or held_back(writer) == (self.writers == "held-back")
        ]

    def _scans(self, name):
        if name == "books":
            for page in open_pages(DATA, self.clones) if self.clones else []:
                if page.collection == "corpus" and page.held_out and not page.printed:
                    yield page.document, page.document, page.image, lambda page=page: page.read()[0]
        elif (DATA / name).is_dir():
            for page in pages_of(DATA / name):
                file = page.path.relative_to(DATA / name).as_posix()
                yield page.writer, page.document, file, lambda page=page: read(page.path)

    def _signature(self, name, grey, disguised):
        key = hashlib.sha256(f"{name} {disguised}".encode())
        kept = self._folder and self._folder / Strokes().version / key.hexdigest()
        if kept and kept.exists():
            return pickle.loads(kept.read_bytes())
        try:
            signature = Strokes().sign(
                Page(disguise(grey(), np.random.default_rng([*key.digest()])) if disguised else grey())
            )
        except TooLittleWriting:
            signature = None
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(signature))
        return signature


def by_writer(pages):
    """Each writer's pages, less those on which the hand changes."""
    writers = {}
    for page in pages:
        if "+" not in page.writer:
            writers.setdefault(page.writer, []).append(page)
    return writers


def run_parts(description, *parts):
    """The command line of a benchmark whose parts are functions of `Sets`."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(named)}; by default, all")
    parser.add_argument("--writers", choices=["all", "tuned-on", "held-back"], default="all")
    parser.add_argument("--clones", type=Path, help="the clones of corpus.csv, for the set `books`")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep signatures between runs")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    sets = Sets(options.writers, options.cache, options.clones)
    for name in options.parts or named:
        print(f"# {name}", flush=True)
        named[name](sets)
