"""Asking a method about labelled pages, exactly as `identify` does, without ever showing it the answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from whosehand.errors import PageFailed
from whosehand.evaluation.measures import average_precision
from whosehand.methods.documents import rank_document
from whosehand.methods.protocol import Arrays, Method, Reference

_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Unit:
    """What one question is about: a page or a document."""

    writer: str
    document: str
    signatures: tuple[Arrays, ...]


@dataclass(frozen=True)
class Answer:
    """How one question went. `place` is that of the true writer, from 1; infinite if they were not ranked."""

    writer: str
    place: float = np.inf
    precision: float = 0.0
    confidence: float = 0.0
    identified: bool = False


def units(pages: Sequence[Reference], *, pooled: bool) -> list[Unit]:
    """The pages or, if they are pooled, the documents as questions, in the user's order."""
    members: dict[object, list[Reference]] = {}
    for index, page in enumerate(pages):
        members.setdefault((page.writer, page.document) if pooled else index, []).append(page)
    return [Unit(each[0].writer, each[0].document, tuple(page.signature for page in each)) for each in members.values()]


class Examination:
    """One gallery, and the labels against which its answers are marked."""

    def __init__(self, method: Method, enrolled: Sequence[Unit]) -> None:
        self._gallery = method.gallery(
            [Reference(unit.writer, unit.document, signature) for unit in enrolled for signature in unit.signatures]
        )
        self._checks_pages = not method.per_document
        self._starts = np.cumsum([0, *(len(unit.signatures) for unit in enrolled)])
        self._writers = np.array([unit.writer for unit in enrolled], dtype=object)
        self._answers: dict[tuple[Unit, frozenset[int]], Answer] = {}

    def ask(self, question: Unit, without: Collection[int] = ()) -> Answer:
        """Mark the answer to a question, with the enrolled units at the indices `without` set aside."""
        key = question, frozenset(without)
        if key not in self._answers:
            self._answers[key] = self._mark(question, sorted(without))
        return self._answers[key]

    def _mark(self, question: Unit, without: list[int]) -> Answer:
        hidden = [index for unit in without for index in range(self._starts[unit], self._starts[unit + 1])]
        try:
            if self._checks_pages and len(question.signatures) > 1:
                ranking = rank_document(self._gallery, question.signatures, hidden).ranking
            else:
                ranking = self._gallery.rank(question.signatures, hidden)
        except PageFailed:
            return Answer(question.writer)
        relevant = self._writers == question.writer
        relevant[without] = False
        if not relevant.any():
            return Answer(question.writer, confidence=ranking.confidence, identified=ranking.identified)
        truth = list(self._gallery.writers).index(question.writer)
        order = np.argsort(-ranking.writers, kind="stable")
        place = float(np.argmax(order == truth) + 1) if np.isfinite(ranking.writers[truth]) else np.inf
        precision = average_precision(np.maximum.reduceat(ranking.references, self._starts[:-1]), relevant)
        return Answer(question.writer, place, precision, ranking.confidence, ranking.identified)


def as_strangers(method: Method, enrolled: Sequence[Unit], questions: Sequence[Unit]) -> list[Answer]:
    """Ask each question of a gallery that was built without its writer, a quarter of the writers at a time.

    Merely hiding the writer's references would flatter: the gallery would already have learnt to tell that hand from
    the others.
    """
    writers = sorted({question.writer for question in questions})
    answers = []
    for fold in range(min(_FOLDS, len(writers))):
        absent = set(writers[fold::_FOLDS])
        examination = Examination(method, [unit for unit in enrolled if unit.writer not in absent])
        answers += [examination.ask(question) for question in questions if question.writer in absent]
    return answers
