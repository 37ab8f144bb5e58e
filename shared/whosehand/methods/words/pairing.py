"""Which word of a reference answers to which word of a question: by their text, or else by aligning the two."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whosehand.methods.words.alignment import Alignment, align
from whosehand.methods.words.cuttings import LONGEST_SPAN
from whosehand.methods.words.samples import Passage, Samples

# The gain of pairing two spans is their likeness, less these.
_CHANCE = 0.05
_ASPECT = 0.3  # times the squared difference of their aspects
_JOINING = 0.1  # for each space inside them
_SKIP = 0.1
_SCATTER = 0.17  # Likenesses are scaled to this deviation, so that chance is the same in every script.

# Agreement is an alignment's gain over the root of its length.
_SAME_TEXT = 0.42  # A reference that agrees less is taken to bear another text.
_SURELY, _LUCK = 0.48, 0.045  # One at least must reach this, and this much more for each e-fold of references tried.

_LEFTWARDS = 1.15  # Where lines break at the same words, both directions agree: then read to the right.
_MISCUT = 0.0  # An aligned pair more remote than this is more likely cut differently than written differently.
_SPACES = np.arange(LONGEST_SPAN)[:, None, None] + np.arange(LONGEST_SPAN)


class Pairs(NamedTuple):
    """Arrays of one length: a word of the question and a reference's, by their rows, and their `remoteness`."""

    words: NDArray[np.intp]
    samples: NDArray[np.intp]
    remoteness: NDArray[np.float64]


def pair(question: Samples, known: Samples, allowed: NDArray[np.bool_], first: int) -> Pairs:
    """Pair the question's words with those of the signatures in `known` that are `allowed`."""
    nothing = np.empty(0, np.intp)
    found = [Pairs(nothing, nothing, np.empty(0))]
    for text, words in question.by_text.items():
        samples = known.by_text.get(text, nothing)
        samples = samples[allowed[known.signature[samples]]]
        found += [Pairs(np.full(len(samples), w), samples, question.remoteness(w, known, samples)) for w in words]

    against = [(passage, known.unmarked) for passage in question.marked]
    against += [(passage, known.unmarked + known.marked) for passage in question.unmarked]
    for passage, others in against:
        masked = (np.where(allowed[known.signature[other]], other, -1) for other in others)
        found += _aligned(question, passage, known, [other for other in masked if other.max() >= 0], first)
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _aligned(question: Samples, passage: Passage, known: Samples, others: list[Passage], first: int) -> Iterator[Pairs]:
    """Read all passages in the direction in which they agree best, and pair the `first` words."""
    if not others:
        return
    both = [list(_line_up(question, passage[way], known, [other[way] for other in others])) for way in (0, 1)]
    rightwards, leftwards = (sum(alignment.gain for alignment in alignments) for alignments in both)
    way = int(leftwards > _LEFTWARDS * rightwards)
    here = passage[way]
    lengths = [min(len(here), len(other[way])) for other in others]
    agreements = np.array([alignment.gain for alignment in both[way]]) / np.sqrt(lengths)
    if agreements.max() < _SURELY + _LUCK * np.log(len(others)):
        return
    for index in np.flatnonzero(agreements >= _SAME_TEXT):
        for start, span, there, there_span in both[way][index].pairs:
            if start < first:
                words = here[start : min(start + span, first), 0]
                samples = np.full(len(words), others[index][way, there, there_span - 1])
                yield Pairs(
                    words, samples, question.remoteness(here[start, span - 1], known, samples).clip(max=_MISCUT)
                )


def _line_up(
    question: Samples, here: NDArray[np.intp], known: Samples, readings: list[NDArray[np.intp]]
) -> Iterator[Alignment]:
    """Align one reading with each of several, by the look of their words."""
    spellings = question.spellings(here)
    for there in readings:
        real = (here[:, :, None, None] >= 0) & (there >= 0)
        likeness = (spellings @ known.spellings(there).T).reshape(real.shape)
        scatter = np.sqrt((np.square(likeness[real]).sum() + 20 * _SCATTER**2) / (real.sum() + 20))
        misfit = np.square(question.aspects[here][:, :, None, None] - known.aspects[there])
        gains = (likeness * _SCATTER / scatter - _ASPECT * misfit - _CHANCE) * (1 + _SPACES / 2) - _JOINING * _SPACES
        yield align(np.where(real, gains, -np.inf), _SKIP)
