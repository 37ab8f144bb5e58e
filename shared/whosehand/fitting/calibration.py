"""Mock archives to calibrate `strokes` on: a few writers are enrolled, and both they and strangers are asked about.

The open sets hold few scribes of one school and few writers in two documents, so both are imitated. How often they
occur is our estimate of real archives, and is stated below.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whosehand.fitting.documents import Document
from whosehand.fitting.network import Weighted
from whosehand.fitting.specimens import Specimen
from whosehand.matching.candidates import Candidates
from whosehand.matching.centring import Centring
from whosehand.matching.confidence import Floats, strangers
from whosehand.matching.profiles import Labels, Profiles, Vectors
from whosehand.matching.weighing import among
from whosehand.matching.whitening import unit
from whosehand.methods.strokes.calibration import profiles
from whosehand.methods.strokes.model import Model

_MODERN = "cursive", "copiste"
_KINDS = (
    (6, "as written", ("corpus",)),
    (4, "as written", _MODERN),
    (3, "as written", ("corpus", "drawn", *_MODERN)),
    (4, "flat", _MODERN),
    (3, "backhand", _MODERN),
    (2, "sideways", _MODERN),
    (1, "as written", ("fonts",)),
    (2, "flat", ("formula",)),
    (1, "as written", ("formula",)),
)
"""The kinds of archive: how often each is drawn, its script, and where its writers come from."""

_ARCHIVES = 7000
_SIZES = {1: 25, 2: 15, 3: 8, 5: 12, 9: 10, 16: 10, 30: 10, 60: 10}  # how often so many writers are enrolled
_MOST_ALIKE = {1: 1.0, 2: 0.6, 3: 0.5, 5: 0.4, 9: 0.3}
"""The share of archives whose writers are those most like one another. More rivals would show that by themselves."""
_LARGE = 30  # writers
_OWN_QUESTIONS = 8
_STRANGERS = 12
_FEWEST_STRANGERS = 4
_NEAREST = 3  # writers, whose evidence is kept


@dataclass(frozen=True)
class _Habits:
    """How often hands of one kind mislead."""

    worn: float
    """The share of pieces that are written as if on another day."""
    changed: float
    """The share of questions in which the writer's letters have changed, as no redrawing can imitate."""
    schools: float
    """The share of archives in which some or all of the writers have a manner in common."""
    scripts: float
    """The share in which they all write a script that the model knows nothing of."""
    pupils: float
    """The share of strangers to a large archive who follow the manner of one writer in it."""


_BOOK_HANDS = _Habits(worn=0.05, changed=0.03, schools=0.35, scripts=0.05, pupils=0.07)
_OTHER_HANDS = _Habits(worn=0.4, changed=0.15, schools=0.08, scripts=0.35, pupils=0.02)


@dataclass(frozen=True)
class Writer:
    """The pieces by one writer."""

    pieces: Profiles
    bands: Labels
    is_line: Floats
    chances: Floats
    """How likely each is to be drawn, for its wear."""

    def draw(self, lines: float, rng: np.random.Generator, unlike: int | None = None) -> int:
        """Draw a piece, which is a line with the chance `lines`, and shares no ink with the piece `unlike`."""
        chances = self.chances * np.where(self.is_line, lines, 1 - lines)
        running = np.cumsum(chances if unlike is None else chances * (self.bands != self.bands[unlike]))
        return int(np.searchsorted(running, rng.random() * running[-1], side="right"))


@dataclass(frozen=True)
class Collection:
    """Writers who may meet in one archive."""

    share: int
    habits: _Habits
    writers: list[Writer]

    @cached_property
    def likeness(self) -> Vectors:
        """How alike each two writers are."""
        means = np.array([writer.pieces.vectors.mean(axis=0) for writer in self.writers])
        return means @ means.T


def collections_of(specimens: Sequence[Specimen], documents: Sequence[Document], model: Model) -> Iterator[Collection]:
    """Sign specimens with a model that was not fitted on them, and sort them into each kind of archive."""
    signed = profiles(
        model.signatures(np.array([each.halves for each in specimens]), [each.amount for each in specimens])
    )
    pieces = defaultdict(list)
    for index, specimen in enumerate(specimens):
        pieces[specimen.script, specimen.document].append(index)

    def writer(indices: list[int], habits: _Habits) -> Writer:
        own = [specimens[index] for index in indices]
        bands, is_line, is_worn = np.array([(each.band, each.is_line, each.is_worn) for each in own]).T
        return Writer(signed[indices], bands, is_line, np.where(is_worn, habits.worn, 1 - habits.worn))

    for share, script, sources in _KINDS:
        everyone = [
            writer(indices, _habits([documents[document].collection]))
            for (own_script, document), indices in pieces.items()
            if own_script == script and documents[document].collection in sources
        ]
        if len(writers := [each for each in everyone if np.ptp(each.bands)]) > _FEWEST_STRANGERS:
            yield Collection(share, _habits(sources), writers)


def mock_trials(collections: Sequence[Collection], rng: np.random.Generator) -> list[Weighted]:
    """Draw archives of every kind and size, and ask about them."""
    shares, often = np.array([each.share for each in collections]), np.array(list(_SIZES.values()))
    drawn = rng.choice(len(collections), _ARCHIVES, p=shares / shares.sum())
    sizes = rng.choice(list(_SIZES), _ARCHIVES, p=often / often.sum()).tolist()
    return [trial for index, size in zip(drawn, sizes, strict=True) for trial in _trials(collections[index], size, rng)]


def _habits(sources: Sequence[str]) -> _Habits:
    return _BOOK_HANDS if set(sources) == {"corpus"} else _OTHER_HANDS


def _trials(collection: Collection, size: int, rng: np.random.Generator) -> Iterator[Weighted]:
    """Enrol a piece by each of up to `size` writers, and ask about other pieces."""
    order = rng.permutation(len(collection.writers))
    if rng.random() < _MOST_ALIKE.get(size, 0):
        order = np.argsort(-collection.likeness[order[0]])
    writers = [collection.writers[index] for index in rng.permutation(order[: size + _STRANGERS])]
    size = min(size, len(writers) - _FEWEST_STRANGERS)
    short_references = 0.5 if rng.random() < 0.15 else 0.03  # some archives hold mostly single lines
    short_questions = 0.8 if rng.random() < 0.25 else 0.05
    enrolled = [writer.draw(short_references, rng) for writer in writers[:size]]
    askers = [*rng.integers(size, size=_OWN_QUESTIONS).tolist(), *range(size, len(writers))]
    asked = [writers[at].draw(short_questions, rng, enrolled[at] if at < size else None) for at in askers]
    owners = [*range(size), *askers]
    chosen = [writers[owner].pieces[[piece]] for owner, piece in zip(owners, enrolled + asked, strict=True)]
    pages = Profiles(np.vstack([each.vectors for each in chosen]), np.vstack([each.quality for each in chosen]))
    for question in range(size, size + _OWN_QUESTIONS):
        if rng.random() < collection.habits.changed:
            other, kept = writers[rng.integers(size, len(writers))], rng.uniform(0.2, 0.8)
            new = np.sqrt(1 - kept**2) * other.pieces.vectors[other.draw(0.01, rng)]
            pages.vectors[question] = unit(kept * pages.vectors[question] + new)
    for pupil in range(size + _OWN_QUESTIONS, len(pages)):
        if rng.random() < collection.habits.pupils * min(size / _LARGE, 1):
            master = int(rng.integers(size))
            model = writers[master].pieces.vectors[writers[master].draw(0.01, rng, enrolled[master])]
            borrowed = rng.uniform(0.2, 0.9) * pages.reliability[pupil] * model
            pages.vectors[pupil] = unit(pages.vectors[pupil] + borrowed)
    pages = _with_common_manner(pages, np.array(owners), size, collection.habits, rng)
    pages = Centring.of(pages[:size], np.arange(size))(pages)
    candidates, others = Candidates(pages[:size], np.arange(size)), strangers(size)
    for question, asker in enumerate(askers, size):
        rows = among(size, candidates.evidence(pages[[question]]))
        share = size / _OWN_QUESTIONS if asker < size else others / (len(askers) - _OWN_QUESTIONS)
        yield Weighted(*_abridged(rows, asker, rng), others, share / (size + others))


def _abridged(rows: Floats, asker: int, rng: np.random.Generator) -> tuple[Floats, Floats, int | None]:
    """Keep the evidence for the nearest writers and the true one, and for one more who stands for all the rest."""
    order = np.argsort(-rows[:, 0]).tolist()
    kept = [writer for rank, writer in enumerate(order) if rank < _NEAREST or writer == asker]
    counts, truth = [1] * len(kept), kept.index(asker) if asker in kept else None
    if rest := [writer for writer in order if writer not in kept]:
        kept, counts = [*kept, rest[rng.integers(len(rest))]], [*counts, len(rest)]
    return rows[kept], np.array(counts, np.float64), truth


def _with_common_manner(
    pages: Profiles, owners: Labels, enrolled: int, habits: _Habits, rng: np.random.Generator
) -> Profiles:
    """Now and then give writers a manner or a script in common, as one more direction of their pages' vectors."""
    count, (reliability, log_amount, background) = owners.max() + 1, pages.quality.T
    if rng.random() < habits.schools:
        members = rng.random(count) < (rng.uniform(0.1, 1.5) if enrolled > _NEAREST else 1)
        strengths = members * rng.uniform(0.2, 0.7) * rng.uniform(rng.uniform(0.2, 1), 1, count)
    elif rng.random() < habits.scripts:
        strengths = rng.uniform(0.5, 1.3) * rng.uniform(0.8, 1, count)
        background = background * rng.uniform(0.25, 0.6)  # no shipped hand comes near
    else:
        return pages
    common = strengths[owners] * np.sqrt(reliability)
    reliability = (reliability + common**2) / (1 + common**2)  # the halves of a page agree on what is common
    vectors = unit(np.column_stack([pages.vectors, common]).astype(np.float32))
    return Profiles(vectors, np.column_stack([reliability, log_amount, background]))
