"""Why a page was matched with a writer, worked out against the references that the answer was scored with."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple, cast

from whosehand.catalogue import jobs, members, pages, reference_sets, signatures, writers
from whosehand.catalogue.reference_sets import Label
from whosehand.errors import TooLittleWriting, UnusableInput
from whosehand.evidence import pictures
from whosehand.evidence.cache import cached
from whosehand.methods.protocol import Box, Method, Page
from whosehand.methods.registry import METHODS, method_for
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.entries import Entry
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution, Candidate
from whosehand.stores import Stores

_MOST_PAGE_PAIRS = 40
_MOST_WORDS = 100
_MOST_PATTERNS = 32


class Place(NamedTuple):
    """A box on a page, and a picture of it."""

    key: str
    name: str
    box: Box
    crop: str


class Pair(NamedTuple):
    """A place on the questioned page, its counterpart on a reference, and the weight that the method gives the two."""

    here: Place
    there: Place
    weight: float
    label: str


@dataclass(frozen=True)
class Explanation:
    """The evidence for one of an attribution's candidates. If there is none to be had, `obstacle` says why."""

    candidate: Candidate
    pairs: Sequence[Pair] = ()
    """The weightiest first."""
    patterns: Sequence[str] = ()
    """Pictures of the page's signature and of the reference's, if the method draws them."""
    words: Sequence[tuple[str, Sequence[float]]] = ()
    """Each word that was compared, with each candidate's probability, if the method scores words."""
    obstacle: str = ""


class _Link(NamedTuple):
    """A pair without its pictures. It is kept with the questioned page, so it holds nothing of the reference."""

    keys: Sequence[str]
    boxes: Sequence[Sequence[int]]
    weight: float
    label: str


@dataclass(frozen=True)
class _Case:
    """What an answer was scored with."""

    method: Method
    labels: Sequence[Label]
    asked: Sequence[str]
    """The keys of the question's pages."""
    indices: Sequence[int]
    """The places, among `labels`, of the candidate's best reference or, where documents are scored, of its pages."""
    entries: dict[str, Entry]


class Explainer:
    """Works out the evidence for attributions.

    Threads may share one. They take turns at the work, since prepared references can be large.
    """

    def __init__(self, stores: Stores) -> None:
        self._stores, self._cache, self._turn = stores, WorkerCache(stores), threading.Lock()

    def why(self, position: int, row: Attribution, candidate: Candidate) -> Explanation:
        """Work out the evidence for a candidate of the row that stands at `position` in its job."""
        try:
            case = self._case(position, row, candidate)
            recipe = "why", row.model, row.references, case.labels, candidate, *case.asked
            links, words = json.loads(cached(self._stores, case.asked[0], recipe, lambda: self._work_out(case, row)))
            pairs = self._illustrated([_Link(*link) for link in links], case)
            patterns = self._drawn(case, row, candidate)
        except TooLittleWriting:
            return Explanation(candidate, obstacle="The pages hold too little writing to point to any one place.")
        except UnusableInput as error:
            return Explanation(candidate, obstacle=str(error))
        return Explanation(candidate, pairs, patterns, words)

    def between(self, job: Job, first: str, second: str) -> list[Pair]:
        """Find the places that did most for the likeness of two pages that a job compared, given by their keys.

        Raises:
            UnusableInput: There is no evidence to be had.
        """
        method = method_for(job.options)
        with self._stores.catalogue.reading() as connection:
            entries = pages.entries(connection, [first, second])
            statuses = signatures.statuses(connection, method.version, [first, second])
        if method.version != job.model or statuses.keys() != {first, second}:
            raise UnusableInput("An earlier model gave this answer. Run the job again to see the evidence.")
        case = _Case(method, [Label("other", second, 1, second)], [first], [0], entries)

        def work_out() -> bytes:
            with self._turn:
                try:
                    return json.dumps(self._links(case)[: METHODS[job.options.method].pairs_shown]).encode()
                finally:
                    self._cache.close_scan()

        links = json.loads(cached(self._stores, first, ("between", method.version, second), work_out))
        return self._illustrated([_Link(*link) for link in links], case)

    def _case(self, position: int, row: Attribution, candidate: Candidate) -> _Case:
        with self._stores.catalogue.reading() as connection:
            method = method_for(jobs.get(connection, row.job, lists=False).options)
            if method.version != row.model:
                raise UnusableInput("An earlier model gave this answer. Identify the page again to see the evidence.")
            names = writers.names(connection)
            if METHODS[row.method].explains_pairs_alone:
                stored = [
                    each for _, each in reference_sets.labels_in(connection, [row.references], {candidate.reference})
                ]
            else:
                stored = reference_sets.load(connection, row.references)
            labels = [label._replace(writer=names.name(label.writer)) for label in stored]
            best = next((label for label in labels if label.key == candidate.reference), None)
            if best is None:
                raise UnusableInput("The reference that it matched has been removed. Identify the page again.")
            indices = [
                index
                for index, label in enumerate(labels)
                if label == best or (method.per_document and (label.writer, label.document) == best[:2])
            ]
            own = [m.key for m in members.of_questions(connection, row.job, range(position, position + 1)) if m.key]
            statuses = signatures.statuses(connection, method.version, own)
            asked = [key for key in own if key in statuses and statuses[key].verdict == "read"]
            entries = pages.entries(connection, [*asked, *(labels[index].key for index in indices)])
        if not asked:
            raise UnusableInput("The page has been removed.")
        return _Case(method, labels, asked, indices, entries)

    def _work_out(self, case: _Case, row: Attribution) -> bytes:
        with self._turn:
            try:
                links = self._links(case)[: METHODS[row.method].pairs_shown]
                words = self._words(case, row)
            finally:
                self._cache.close_scan()
        return json.dumps([links, words]).encode()

    def _links(self, case: _Case) -> list[_Link]:
        """Link each place on the question once, with its weightiest counterpart."""

        @lru_cache(maxsize=4)
        def page(key: str) -> Page:
            return self._cache.page(case.entries[key])[0]

        def may_match(key: str, index: int) -> bool:
            words = case.entries[key].word, case.entries[case.labels[index].key].word
            return not all(words) or len({word.casefold().strip() for word in words if word}) == 1

        gallery = self._cache.gallery(case.method, case.labels)
        worth_trying = (pair for pair in product(case.asked, case.indices) if may_match(*pair))
        links = []
        for key, index in islice(worth_trying, _MOST_PAGE_PAIRS):
            other = case.labels[index].key
            for alike in gallery.explain(page(key), page(other), index):
                boxes = [[int(side) for side in box] for box in (alike.here, alike.there)]
                links.append(_Link((key, other), boxes, float(alike.weight), alike.label))
        distinct: dict[tuple[object, ...], _Link] = {}
        for link in sorted(links, key=lambda link: -link.weight):
            distinct.setdefault((link.keys[0], *link.boxes[0]), link)
        return list(distinct.values())

    def _words(self, case: _Case, row: Attribution) -> list[tuple[str, list[float]]]:
        if not (word_probabilities := METHODS[row.method].word_probabilities):
            return []
        gallery = self._cache.gallery(case.method, case.labels)
        chances = word_probabilities(gallery, list(self._cache.signatures(case.method.version, case.asked)))
        return [(word, [of.get(each.writer, 0.0) for each in row.candidates]) for word, of in chances[:_MOST_WORDS]]

    def _drawn(self, case: _Case, row: Attribution, candidate: Candidate) -> list[str]:
        if not (draw := METHODS[row.method].draw_signature):
            return []
        both = self._cache.signatures(case.method.version, [case.asked[0], candidate.reference])
        return [pictures.inline_grey(draw(signature, _MOST_PATTERNS)) for signature in both]

    def _illustrated(self, links: Sequence[_Link], case: _Case) -> list[Pair]:
        """Add a picture to each end of each link. Each crop is kept with the page that it is cut from."""
        ends = [[(key, cast(Box, tuple(box))) for key, box in zip(x.keys, x.boxes, strict=True)] for x in links]
        boxes: dict[str, list[Box]] = {}
        for key, box in (end for both in ends for end in both):
            boxes.setdefault(key, []).append(box)
        places = {
            (key, box): Place(key, case.entries[key].names["id"], box, crop)
            for key, wanted in boxes.items()
            for box, crop in zip(wanted, pictures.crops(self._stores, key, wanted, case.method), strict=True)
        }
        return [Pair(places[a], places[b], link.weight, link.label) for (a, b), link in zip(ends, links, strict=True)]
