"""Real signatures, answered from the shards and in memory: `python -m tests.benchmarks.real_shards`.

The real pages are put among synthetic ones, so that the archive is as large as those that the shards serve. Each
figure counts the real pages alone.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests.benchmarks.scale import rand_index
from tests.benchmarks.signed_sets import run_parts
from tests.planted import InProcess, entry_of, hands_of, plant, signatures
from whosehand import settings
from whosehand.stores import Stores

ENROLLED = "iam", "archive", "books", "icdar13-train", "arabic"
STRANGERS = "iam-strangers", "archive-strangers"
SYNTHETIC = 5_000


def real_pages(sets):
    """The writer and the signature of each page, and which are by strangers."""
    pages = [(name, page) for name in (*ENROLLED, *STRANGERS) for page in sets.readable(name)]
    writers = np.array([f"{name}/{page.writer}" for name, page in pages])
    frame = {"frame": np.array([1.0, 1, 0])}  # a worker would add the size of the scan, which only boxes need
    return writers, [page.signature | frame for _, page in pages], np.array([name in STRANGERS for name, _ in pages])


@contextmanager
def archive_of(signed, labels, in_memory):
    """The real pages have the first numbers. Every synthetic page is a reference."""
    with tempfile.TemporaryDirectory(prefix="whosehand-benchmark-") as folder:
        (stores := Stores.in_folder(Path(folder), durable=False)).catalogue.migrate()
        with InProcess(stores) as archive, patch.object(settings, "IN_MEMORY", in_memory):
            plant(stores.catalogue, signed, labels)
            hands = hands_of(SYNTHETIC)
            plant(stores.catalogue, signatures(hands), [f"synthetic-{hand}" for hand in hands], len(signed))
            yield archive


def both_ways(signed, labels=None):
    for way, in_memory in (("from the shards", settings.IN_MEMORY), ("in memory", 10**6)):
        with archive_of(signed, labels, in_memory) as archive:
            yield way, archive


def number_of(name):
    return int(Path(name).stem)


def identify(sets):
    """Each writer's first page is enrolled."""
    writers, signed, is_stranger = real_pages(sets)
    is_first = np.isin(np.arange(len(writers)), np.unique(writers, return_index=True)[1]) & ~is_stranger
    asked = np.flatnonzero(~is_first)
    own, known = writers[asked], ~is_stranger[asked]
    for way, archive in both_ways(signed, np.where(is_first, writers, None).tolist()):
        rows = archive.ask("identify", *asked.tolist())
        nearest, named = np.array([row.nearest for row in rows]), np.array([bool(row.writer) for row in rows])
        right = nearest == own
        print(
            f"{way}: of {known.sum()}, {right.sum()} nearest, {(named & right).sum()} named rightly and "
            f"{(named & known & ~right).sum()} wrongly; of {(~known).sum()} strangers, {(named & ~known).sum()} named"
        )


def group(sets):
    writers, signed, _ = real_pages(sets)
    for way, archive in both_ways(signed):
        hand_of = {row.id: row.hand for row in archive.ask("group")}
        hands = [hand_of[entry_of(number).id] for number in range(len(signed))]
        print(f"{way}: Rand index {rand_index(hands, writers):.3f}; {len(set(hands))} hands for {len(set(writers))}")


def similar(sets):
    writers, signed, is_stranger = real_pages(sets)
    asked = np.flatnonzero(~is_stranger).tolist()
    for way, archive in both_ways(signed):
        best = [number_of(row.match_id) for row in archive.ask("similar", *asked, top=1)]
        right = sum(at < len(writers) and writers[at] == writers[own] for own, at in zip(asked, best, strict=True))
        print(f"{way}: the best match is by the same writer for {right} of {len(asked)}")


def audit(sets):
    """One real page in twenty is given the label of another."""
    writers, signed, _ = real_pages(sets)
    labels = np.where(np.arange(len(writers)) % 20, writers, np.roll(writers, 101))
    wrong = set(np.flatnonzero(labels != writers).tolist())
    for way, archive in both_ways(signed, labels.tolist()):
        rows = [row for row in archive.ask("audit") if number_of(row.id) < len(signed)]
        doubted = {number_of(row.id) for row in rows if row.kind == "doubtful_label"}
        twins = sum(row.kind == "same_writer" for row in rows)
        print(
            f"{way}: {len(doubted & wrong)} of {len(wrong)} wrong labels doubted, and {len(doubted - wrong)} others; "
            f"{twins} pairs of writers taken for one"
        )


if __name__ == "__main__":
    run_parts(__doc__, identify, group, similar, audit)
