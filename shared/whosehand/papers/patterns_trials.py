"""The experiment of Siddiqi and Vincent: enrol each writer's first page, then identify the others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whosehand.evaluation.measures import calibration_error
from whosehand.methods.patterns.discriminant import Discriminants
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.protocol import Arrays, Gallery, Reference
from whosehand.papers.patterns_pages import Sample

Question = tuple[str, Arrays | None]
"""The true writer and the page's signature. A page with too little writing has none, and counts as missed."""


@dataclass(frozen=True)
class Answer:
    right: bool = False
    confidence: float = 0.0
    identified: bool = False


@dataclass(frozen=True)
class Group:
    """Writers who are told apart from each other."""

    references: list[Reference]
    questions: list[Question]

    @classmethod
    def joined(cls, groups: Mapping[str, Self]) -> Self:
        return cls(
            [reference for group in groups.values() for reference in group.references],
            [question for group in groups.values() for question in group.questions],
        )


def sign_groups(method: Patterns, samples: Sequence[Sample]) -> dict[str, Group]:
    groups: dict[str, Group] = {}
    seen = set()
    for sample in samples:
        group, signature = groups.setdefault(sample.group, Group([], [])), sample.signature(method)
        if sample.writer in seen:
            group.questions.append((sample.writer, signature))
        elif signature:
            group.references.append(Reference(sample.writer, "", signature))
        seen.add(sample.writer)
    return dict(sorted(groups.items()))


def ask(gallery: Gallery, question: Question) -> Answer:
    writer, signature = question
    if signature is None:
        return Answer()
    ranking = gallery.rank([signature])
    return Answer(gallery.writers[int(ranking.writers.argmax())] == writer, ranking.confidence, ranking.identified)


def ask_all(method: Patterns, references: Sequence[Reference], questions: Sequence[Question]) -> list[Answer]:
    if not references:
        return [Answer()] * len(questions)
    gallery = method.gallery(references)
    return [ask(gallery, question) for question in questions]


def top1(method: Patterns, groups: Mapping[str, Group]) -> list[float]:
    """The percentage of each group's questions whose nearest writer is right."""
    return [
        _percent([answer.right for answer in ask_all(method, group.references, group.questions)])
        for group in groups.values()
    ]


def top1_within_documents(method: Patterns, groups: Mapping[str, Group]) -> list[float]:
    """`top1` if the P(C|x) in SIM is made to add up to 1 over the classes of each reference on its own."""

    def rights(group: Group) -> Iterator[bool]:
        classes = Discriminants.of([reference.signature for reference in group.references], method.settings.ridge)
        for writer, signature in group.questions:
            if signature is None:
                yield False
                continue
            g = classes.by_class(signature["representatives"])
            best, total = (join.reduceat(g, classes.starts, axis=1) for join in (np.maximum, np.logaddexp))
            yield group.references[np.exp(best - total).mean(axis=0).argmax()].writer == writer

    return [_percent(list(rights(group))) for group in groups.values()]


def ask_few(
    method: Patterns, group: Group, writers: int, rng: np.random.Generator
) -> tuple[list[Answer], list[Answer]]:
    """Each question against its own writer among a few drawn at random, and as a stranger against as many others."""
    known, strangers = [], []
    for question in group.questions:
        own = [reference for reference in group.references if reference.writer == question[0]]
        others = [reference for reference in group.references if reference.writer != question[0]]
        drawn = [others[index] for index in rng.permutation(len(others))[:writers]]
        known += ask_all(method, own + drawn[1:], [question])
        strangers += ask_all(method, drawn, [question])
    return known, strangers


def verdicts(known: Sequence[Answer], strangers: Sequence[Answer]) -> list[float]:
    """As percentages: known pages named rightly and wrongly, strangers named, and the expected calibration error."""
    answers = [*known, *strangers]
    error = calibration_error(np.array([a.confidence for a in answers]), np.array([a.right for a in answers]))
    return [
        _percent([answer.identified and answer.right for answer in known]),
        _percent([answer.identified and not answer.right for answer in known]),
        _percent([answer.identified for answer in strangers]),
        100 * error,
    ]


def _percent(outcomes: Sequence[bool]) -> float:
    return 100 * float(np.mean(outcomes))
