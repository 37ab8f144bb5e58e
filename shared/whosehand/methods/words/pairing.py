"""Which word of a reference answers to which word of a question: by their text, or else by aligning the two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.words.alignment import Alignment, align
from whosehand.methods.words.cuttings import LONGEST_SPAN
from whosehand.methods.words.samples import Passage, Samples

_SAME_TEXT = 0.42  # the least agreement of a reference that is taken for a copy of the question's text
_SURELY, _LUCK = 0.5, 0.04  # one at least must reach this, and this much more per e-fold of references tried
_CHANCE = 0.05  # the likeness that two different words reach easily
_MISALIGNED = 0.0  # a pair more remote than this is more likely cut differently than written differently
_SKIP = 0.1
_ASPECT = 0.3
_SPANS = np.arange(1, LONGEST_SPAN + 1)
_WORDS = (_SPANS[:, None, None] + _SPANS) / 2  # how many words a pair of spans stands for
_JOINING = 0.1 * (_SPANS[:, None, None] + _SPANS - 2)


@dataclass(frozen=True)
class Pairs:
    """Arrays of one length: a word of the question and a reference's, by their rows, and their `remoteness`."""

    words: NDArray[np.intp]
    samples: NDArray[np.intp]
    remoteness: NDArray[np.float64]


def pair(question: Samples, known: Samples, allowed: NDArray[np.bool_], first: int) -> Pairs:
    """Pair the question's words with those of the signatures in `known` that are `allowed`."""
    found = []
    for text, words in question.by_text.items():
        samples = known.by_text.get(text, np.empty(0, np.intp))
        samples = samples[allowed[known.signature[samples]]]
        found += [(np.full(len(samples), word), samples, question.remoteness(word, known, samples)) for word in words]

    against = [(passage, known.unmarked) for passage in question.marked]
    against += [(passage, known.unmarked + known.marked) for passage in question.unmarked]
    for passage, others in against:
        masked = (np.where(allowed[known.signature[other]], other, -1) for other in others)
        found += _by_alignment(question, passage, known, [other for other in masked if other.max() >= 0], first)
    empty = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    return Pairs(*map(np.concatenate, zip(empty, *found, strict=True)))


def line_up(question: Samples, here: NDArray[np.intp], known: Samples, there: NDArray[np.intp]) -> Alignment:
    """Align one reading of two passages by the look of their words."""
    likeness = question.spellings(here.ravel()) @ known.spellings(there.ravel()).T
    likeness -= _ASPECT * np.square(question.aspects[here.ravel(), None] - known.aspects[there.ravel()])
    gains = (likeness.reshape(*here.shape, *there.shape) - _CHANCE) * _WORDS - _JOINING
    return align(np.where((here[:, :, None, None] >= 0) & (there >= 0), gains, -np.inf), _SKIP)


def agreement(alignment: Alignment, length: int) -> float:
    """How far an alignment of at most `length` words beats chance."""
    return alignment.gain / length**0.5


def _by_alignment(
    question: Samples, passage: Passage, known: Samples, others: list[Passage], first: int
) -> list[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]]:
    """Read all passages in the direction in which they agree best, and pair the first words."""
    readings = [[line_up(question, here, known, other[way]) for other in others] for way, here in enumerate(passage)]
    way = int(np.argmax([sum(alignment.gain for alignment in reading) for reading in readings]))
    here = passage[way]
    agreements = [
        agreement(found, min(len(here), len(other[0]))) for found, other in zip(readings[way], others, strict=True)
    ]
    if not others or max(agreements) < _SURELY + _LUCK * np.log(len(others)):
        return []
    found = []
    for other, alignment, agreed in zip(others, readings[way], agreements, strict=True):
        if agreed < _SAME_TEXT:
            continue
        for start, span, there, there_span in alignment.pairs:
            words, sample = here[start : min(start + span, first), 0], other[way, there, there_span - 1]
            if len(words):
                samples = np.full(len(words), sample)
                remoteness = question.remoteness(here[start, span - 1], known, samples)
                found.append((words, samples, np.minimum(remoteness, _MISALIGNED)))
    return found
