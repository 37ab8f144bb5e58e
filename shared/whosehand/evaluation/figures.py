"""How well a method works on labelled pages. docs/confidence.md describes the protocols and the figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whosehand.errors import UnusableInput
from whosehand.evaluation.answers import Answer, Examination, Unit, as_strangers, units
from whosehand.evaluation.measures import average_precision, bins, calibration_error, share
from whosehand.methods.protocol import Method, Reference
from whosehand.records.rows import Figure

T = TypeVar("T")

MOST_QUESTIONS = 1000
"""A protocol with more questions asks a random sample of them; every page is still enrolled."""

RELIABILITY = "right_at_confidence_"
"""Starts the name of each bin of the reliability plot. The bin's mean confidence follows."""


def evaluate(method: Method, pages: Sequence[Reference], *, documents_given: bool = False) -> list[Figure]:
    """Measure a method on pages in the user's order, with one reference per writer and by leaving one out.

    Figures across documents are added if pages share a document, or if `documents_given` says that the user
    named the documents. Raises `UnusableInput` if the pages support no figure.
    """
    everything = units(pages, pooled=method.per_document)
    firsts = {unit.writer: unit for unit in reversed(everything)}
    noun = "document" if method.per_document else "page"
    if len(firsts) < 2:
        raise UnusableInput(
            f"Evaluating needs at least two writers with readable pages, and there {'is 1' if firsts else 'are 0'}. "
            "Give each writer a subfolder, or a name in the list's `writer` column."
        )
    if len(firsts) == len(everything):
        raise UnusableInput(
            f"Every writer has only one readable {noun}, so none is left to ask about. "
            f"Add a second {noun} for some of the writers."
        )
    across = documents_given or len({unit.document for unit in everything}) < len(everything)
    references = [unit for unit in everything if firsts[unit.writer] is unit]
    others = [unit for unit in everything if firsts[unit.writer] is not unit]
    return [
        *_protocol("one_reference", method, references, others, across),
        *_protocol("leave_one_out", method, everything, everything, across),
    ]


def by_document(method: Method, pages: Sequence[Reference]) -> list[Figure]:
    """Measure `identify --by document`, with one document per writer and by leaving one document out.

    There are no figures unless some document has several pages, and some writer has several documents.
    """
    documents = units(pages, pooled=True)
    firsts = {unit.writer: unit for unit in reversed(documents)}
    if len(documents) in (len(pages), len(firsts)):
        return []
    references = [unit for unit in documents if firsts[unit.writer] is unit]
    others = [unit for unit in documents if firsts[unit.writer] is not unit]
    return [
        *_protocol("one_reference_by_document", method, references, others, across=False),
        *_protocol("leave_one_out_by_document", method, documents, documents, across=False),
    ]


def retrieval(writers: Sequence[str], look_alikes: Callable[[int], NDArray[np.intp]]) -> list[Figure]:
    """Measure `similar`, leaving one out. `look_alikes` gives all the pages but the one asked about, best first."""
    pages_by, names = Counter(writers), np.array(writers)
    asked = _sample([index for index, writer in enumerate(writers) if pages_by[writer] > 1])
    figures: dict[str, list[float]] = {"top1": [], "top5": [], "mAP": []}
    for index in asked:
        relevant = names[look_alikes(index)] == writers[index]
        figures["top1"].append(relevant[0])
        figures["top5"].append(relevant[:5].any())
        figures["mAP"].append(average_precision(-np.arange(len(relevant), dtype=np.float64), relevant))
    return [_share("similar", name, values, names[asked]) for name, values in figures.items()]


def _protocol(
    name: str, method: Method, enrolled: list[Unit], candidates: list[Unit], across: bool
) -> Iterator[Figure]:
    places = {unit: [index] for index, unit in enumerate(enrolled)}
    by_writer, by_document = defaultdict(list), defaultdict(list)
    for index, unit in enumerate(enrolled):
        by_writer[unit.writer].append(unit)
        by_document[unit.document].append(index)
    examination = Examination(method, enrolled)

    questions = _sample([unit for unit in candidates if any(other is not unit for other in by_writer[unit.writer])])
    known = [examination.ask(unit, places.get(unit, ())) for unit in questions]
    yield from _accuracy(name, known)
    yield from _open_set(name, known, as_strangers(method, enrolled, questions))

    documents = {writer: {unit.document for unit in each} for writer, each in by_writer.items()}
    questions = _sample([unit for unit in candidates if documents[unit.writer] != {unit.document}])
    if across and questions:
        known = [examination.ask(unit, by_document[unit.document]) for unit in questions]
        yield from _accuracy(f"{name}_across_documents", known)


def _sample(questions: list[T]) -> list[T]:
    if len(questions) <= MOST_QUESTIONS:
        return questions
    chosen = np.random.default_rng(0).choice(len(questions), MOST_QUESTIONS, replace=False)
    return [questions[index] for index in sorted(chosen)]


def _accuracy(protocol: str, answers: list[Answer]) -> Iterator[Figure]:
    figures = {
        "top1": [answer.place == 1 for answer in answers],
        "top5": [answer.place <= 5 for answer in answers],
        "mAP": [answer.precision for answer in answers],
        "named_rightly": [answer.identified and answer.place == 1 for answer in answers],
        "named_wrongly": [answer.identified and answer.place > 1 for answer in answers],
    }
    for name, values in figures.items():
        yield _share(protocol, name, np.array(values), [answer.writer for answer in answers])


def _open_set(protocol: str, known: list[Answer], strangers: list[Answer]) -> Iterator[Figure]:
    yield _share(protocol, "strangers_named", [a.identified for a in strangers], [a.writer for a in strangers])
    answers = known + strangers
    confidences = np.array([answer.confidence for answer in answers])
    right = np.array([answer.place == 1 for answer in answers])
    writers = np.array([answer.writer for answer in answers])
    error = calibration_error(confidences, right)
    yield Figure(protocol=protocol, figure="calibration_error", value=error, pages=len(answers))
    for members in bins(confidences):
        yield _share(protocol, f"{RELIABILITY}{confidences[members].mean():.3f}", right[members], writers[members])


def _share(protocol: str, name: str, values: ArrayLike, writers: ArrayLike) -> Figure:
    value, low, high = share(values, writers)
    return Figure(protocol=protocol, figure=name, value=value, low=low, high=high, pages=np.size(values))
