"""Synthetic signatures, shaped like real ones, and archives in which they are planted without any scan.

A hand is a blend of two real hands of the shipped background, and a direction of its own. Hands have ten pages on
average, and many have one or two. Two pages by one hand have a similarity of about 0.55, and one pair of strangers in
a thousand reaches 0.2, as real ones do.
"""

import hashlib
import io
import zlib
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
from sqlalchemy import insert

from whosehand import Options
from whosehand.archive.local import DirectArchive
from whosehand.catalogue import jobs, members, pages, reference_sets, schema, slots, tasks, writers
from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.members import Member
from whosehand.methods.registry import method_for
from whosehand.methods.strokes import model
from whosehand.pipeline.execute import Executor
from whosehand.records.entries import Entry
from whosehand.records.jobs import Request

VERSION = method_for(Options()).version
_NOISE = 2**23


@cache
def _noise():
    """Stretches of it that start at different places are as good as independent, and quicker to get."""
    return np.random.default_rng(0).standard_normal(_NOISE + 2**13, np.float32)


def _direction(length, start):
    return _noise()[start % _NOISE :][:length] / length**0.5


def hands_of(count, seed=0):
    """The hand of each of `count` pages. A hand's pages follow one another."""
    return np.repeat(np.arange(count), np.random.default_rng(seed).geometric(0.1, count))[:count]


@cache
def _real():
    return model.shipped().background_vectors, model.shipped().background_textures


def _hand(hand):
    rng, (vectors, textures) = np.random.default_rng([1, hand]), _real()
    school = np.array([1, 0.5], np.float32) @ vectors[rng.integers(len(vectors), size=2)]
    shape = 0.65 * school / np.linalg.norm(school) + 0.76 * _direction(len(school), rng.integers(_NOISE)) * _signs(rng)
    grain = rng.dirichlet(np.ones(3)).astype(np.float32) @ textures[rng.integers(len(textures), size=3)]
    return shape, grain + 0.04 * _direction(len(grain), rng.integers(_NOISE))


def _signs(rng):
    return np.sign(_direction(_real()[0].shape[1], rng.integers(_NOISE)))


def signatures(hands, first=0):
    """A page by each of these hands. `first` numbers the first page: the same number and hand give the same page."""
    last = None
    for number, hand in enumerate(np.asarray(hands).tolist(), first):
        if hand != last:
            last, (shape, grain) = hand, _hand(hand)
        rng = np.random.default_rng([2, number])
        shown, (one, other) = rng.uniform(0.4, 0.7), rng.integers(_NOISE, size=2)
        vector = shown**0.5 * shape + (1 - shown) ** 0.5 * _direction(len(shape), one) * _signs(rng)
        reliability = shown + 0.08
        yield {
            "vector": (vector / np.linalg.norm(vector)).astype(np.float16),
            "agreement": np.array(reliability / (2 - reliability), np.float32),
            "amount": np.array(800 * shown, np.float32),
            "crowding": np.array(0.2, np.float32),
            "turned": np.array(0),
            "texture": (grain + 0.05 * _direction(len(grain), other)).astype(np.float16),
        }


def _packed(signature):
    """What `pack` gives, but not deflated, which would take longer than all the rest and save a tenth."""
    arrays = [np.array(list(signature)), *signature.values()]
    return zlib.compress(b"".join(_header(each.dtype, each.shape) + each.tobytes() for each in arrays), 0)


@cache
def _header(dtype, shape):
    np.save(file := io.BytesIO(), empty := np.empty(shape, dtype))
    return file.getvalue()[: -empty.nbytes]


def entry_of(number, writer=None):
    name = f"box-{number // 500}/{number}.jpg"
    return Entry(source=name, id=name, page=1, checksum=hashlib.sha256(name.encode()).hexdigest(), writer=writer)


def plant(catalogue, signed, labels=None, first=0, version=VERSION):
    """Store pages with these signatures, as an `add` job would. None stands for a blank page. Returns their keys.

    `labels` makes them references of these writers.
    """
    keys = []
    with catalogue.writing() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_size=-1000000")
        job_id, _ = jobs.create(connection, Request(kind="add"), f"planted from {first}", None)
    for chunk in chunks(enumerate(signed), 20_000):
        with catalogue.writing() as connection:
            for part in chunks(chunk):
                named = [entry_of(first + at, None if labels is None else labels[at]) for at, _ in part]
                new = [
                    Member(at, False, entry, pages.key_of(entry)) for (at, _), entry in zip(part, named, strict=True)
                ]
                connection.execute(
                    insert(schema.scans), [{"checksum": e.checksum, "size": 1, "page_count": 1} for e in named]
                )
                connection.execute(insert(schema.pages), list(map(_page_row, new)))
                upsert(
                    connection,
                    schema.writers,
                    [{"name": e.writer, "folded": writers.folded(e.writer)} for e in named if e.writer],
                )
                members.add(connection, job_id, new)
                store(connection, version, {member.key: each for member, (_, each) in zip(new, part, strict=True)})
                keys += [member.key for member in new]
    with catalogue.writing() as connection:
        members.set_every_outcome(connection, job_id, "added")
        jobs.end(connection, job_id, "done")
    return keys


def store(connection, version, signed):
    """Store signatures by key, many at a time."""
    rows = [
        {"page_key": key, "version": version, "reason": "", "arrays": each and _packed(each)}
        | {"verdict": "read" if each else "too_little_writing"}
        for key, each in signed.items()
    ]
    connection.execute(insert(schema.signatures), rows)
    if read := [key for key, each in signed.items() if each]:
        slots.give(connection, read[0], version)
        now, more = slots.of_version(connection, version), len(read) - 1
        numbered = [{"page_key": key, "version": version, "slot": at} for at, key in enumerate(read[1:], now.slots)]
        upsert(connection, schema.slots, numbered)
        grown = now._replace(slots=now.slots + more, signed=now.signed + more)
        upsert(connection, schema.signature_sets, [{"version": version, **grown._asdict()}], "slots", "signed")


def _page_row(member):
    writer = member.entry.writer
    return (
        {"key": member.key, "checksum": member.entry.checksum, **pages.described(member.entry)}
        | dict.fromkeys(("writer", "named_as", "enrolled_as"), writer)
        | {"enrolled_at": writer and 1.0, "label_part": writer and reference_sets.part_of(member.key)}
        | {"decided": bool(writer)}
    )


class InProcess(DirectArchive):
    """An archive whose tasks run in this process, as soon as a job is asked after. `choose` picks among ready ones."""

    def __init__(self, stores, choose=lambda ready: ready[0], workers=1):
        super().__init__(stores, SimpleNamespace(start=partial(_run, stores.catalogue, self), close=lambda: None))
        self.choose, self.executors, self.steps = choose, [Executor(stores) for _ in range(workers)], []

    def ask(self, kind, *numbers, **options):
        """The rows of a question about some planted pages, or else about those that it takes by default."""
        job = self.start(Request(kind=kind, scans=list(map(entry_of, numbers)), options=Options(**options)))
        assert self.job(job.id).state == "done", self.job(job.id).error
        return self.results(job)


def _run(catalogue, archive, job_id):
    while True:
        with catalogue.reading() as connection:
            ready = tasks.ready(connection, job_id, 64)
        if not ready or not (task := archive.choose(ready)):
            return
        archive.steps.append(task.step)
        archive.executors[len(archive.steps) % len(archive.executors)].execute(task.id)
