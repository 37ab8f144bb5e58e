"""The experiments behind the tables of the method `words`. Shares are percentages, and a failure counts as wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whosehand.errors import PageFailed, TooLittleWriting
from whosehand.evaluation.answers import Examination, Unit
from whosehand.evaluation.measures import calibration_error
from whosehand.methods.protocol import Arrays, Page, Reference, sign
from whosehand.methods.words.method import Words
from whosehand.reading.scans import open_scan
from whosehand.records.entries import Entry
from whosehand.sources.gather import gather

_MOST_CHOICES = 1000


@dataclass(frozen=True, eq=False)
class Signed:
    """A labelled page's signature, or None if it holds too little writing."""

    entry: Entry
    signature: Arrays | None


@dataclass(frozen=True, eq=False)
class Labelled:
    """A page or word image of a known writer."""

    entry: Entry
    page: Page

    def signed(self, method: Words) -> Signed:
        try:
            return Signed(self.entry, sign(method, self.page))
        except TooLittleWriting:
            return Signed(self.entry, None)


@dataclass(frozen=True)
class WordResults:
    """`logs[document, word, writer]` is a log probability; NaN where the document lacks the word."""

    words: list[str]
    logs: NDArray[np.float64]
    truths: NDArray[np.intp]

    def alone(self, word: str) -> float:
        return self._accuracy([self.words.index(word)])

    def together(self, count: int) -> float:
        """The mean over all choices of `count` words, or over a sample where there are too many."""
        total, rng = len(self.words), np.random.default_rng(0)
        choices = (
            list(map(list, combinations(range(total), min(count, total))))
            if comb(total, count) <= _MOST_CHOICES
            else [rng.permutation(total)[:count].tolist() for _ in range(_MOST_CHOICES)]
        )
        return float(np.mean([self._accuracy(choice) for choice in choices]))

    def _accuracy(self, words: list[int]) -> float:
        logs = self.logs[:, words]
        right = (np.nansum(logs, axis=1).argmax(axis=1) == self.truths) & ~np.isnan(logs).all(axis=(1, 2))
        return float(100 * right.mean())


def read_pages(folder: Path) -> list[Labelled]:
    """The pages of `folder`/pages.csv, in order."""
    pages = []
    with gather([folder / "pages.csv"], known=True) as gathered:
        for found in gathered.found:
            entry = found.entry
            with found.fetch() as path, path.open("rb") as file, open_scan(file) as scan:
                grey = scan.read(entry.page or 1, entry.region).pixels
            words = ((entry.word, (0, 0, grey.shape[1], grey.shape[0])),) if entry.word else ()
            pages.append(Labelled(entry, Page(grey, words)))
    return pages


def leave_one_out(method: Words, pages: Sequence[Signed]) -> WordResults:
    """Each document's words against all the other documents."""
    documents = _documents(pages)
    gallery = method.gallery([Reference(unit.writer, unit.document, s) for unit in documents for s in unit.signatures])
    writers = sorted({unit.writer for unit in documents})
    words = list(dict.fromkeys(str(page.signature["text"][0]) for page in pages if page.signature))
    logs = np.full((len(documents), len(words), len(writers)), np.nan)
    stop = 0
    for index, unit in enumerate(documents):
        start, stop = stop, stop + len(unit.signatures)
        try:
            found = gallery.word_probabilities(unit.signatures, range(start, stop)) if unit.signatures else []
        except PageFailed:
            continue
        for word, chances in found:
            with np.errstate(divide="ignore"):
                logs[index, words.index(word)] = np.log([chances.get(writer, 0) for writer in writers])
    return WordResults(words, logs, np.array([writers.index(unit.writer) for unit in documents]))


def across_days(method: Words, pages: Sequence[Signed]) -> dict[str, tuple[int, float, float, float]]:
    """For each day whose pages are enrolled: the other pages' number, and the shares right, named and misnamed."""
    figures = {}
    for day in sorted({_day(page) for page in pages}):
        known = [unit for unit in _documents([page for page in pages if _day(page) == day]) if unit.signatures]
        examination = Examination(method, known)
        asked = _documents([page for page in pages if _day(page) != day])
        answers = [examination.ask(unit) for unit in asked if unit.signatures]
        right = sum(answer.place == 1 for answer in answers)
        named = sum(answer.identified and answer.place == 1 for answer in answers)
        misnamed = sum(answer.identified for answer in answers) - named
        figures[day] = len(asked), 100 * right / len(asked), 100 * named / len(asked), 100 * misnamed / len(asked)
    return figures


def strangers_and_known(method: Words, pages: Sequence[Signed]) -> list[tuple[int, float, float, float]]:
    """For galleries of a few sizes: the size, the known named rightly, the strangers named, the calibration error.

    Each writer's first document is the reference. Where there are days, only those of another day are asked. The
    calibration error is over as many strangers' documents as known ones.
    """
    rng = np.random.default_rng(0)
    days = {(page.entry.writer, _document(page)): _day(page) for page in pages}
    references: dict[str, Unit] = {}
    asked = []
    for unit in filter(lambda unit: unit.signatures, _documents(pages)):
        first, day = references.setdefault(unit.writer, unit), days[unit.writer, unit.document]
        if unit is not first and (not day or day != days[first.writer, first.document]):
            asked.append(unit)

    figures = []
    writers = list(references)
    for size in sorted({size for size in (1, 2, 5, len(references) * 3 // 4) if 0 < size < len(references)}):
        known, strangers = [], []
        for start in range(len(writers)):
            enrolled = (writers * 2)[start : start + size]
            examination = Examination(method, [references[writer] for writer in enrolled])
            known += [examination.ask(unit) for unit in asked if unit.writer in enrolled]
            strangers += [examination.ask(unit) for unit in asked if unit.writer not in enrolled]
        mixed = known + [strangers[at] for at in rng.integers(len(strangers), size=len(known))]
        error = calibration_error(np.array([a.confidence for a in mixed]), np.array([a.place == 1 for a in mixed]))
        named = float(np.mean([answer.identified and answer.place == 1 for answer in known]))
        figures.append((size, 100 * named, 100 * float(np.mean([a.identified for a in strangers])), 100 * error))
    return figures


def _documents(pages: Sequence[Signed]) -> list[Unit]:
    signatures: dict[tuple[str, str], list[Arrays]] = {}
    for page in pages:
        found = signatures.setdefault((str(page.entry.writer), _document(page)), [])
        if page.signature:
            found.append(page.signature)
    return [Unit(writer, document, tuple(found)) for (writer, document), found in signatures.items()]


def _document(page: Signed) -> str:
    return page.entry.document or page.entry.source


def _day(page: Signed) -> str:
    return page.entry.columns.get("day", "")
