"""The tables that are kept in the shards. Raise `_REVISION` with any change to what their rows hold."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from whosehand.catalogue import slots
from whosehand.matching.first_pass import bytes_of, signs_of
from whosehand.matching.profiles import Labels, Profiles, Vectors
from whosehand.matching.shortlist import Fetch
from whosehand.methods.protocol import TURNED, Arrays
from whosehand.methods.strokes import model
from whosehand.methods.strokes.calibration import profiles
from whosehand.methods.strokes.collection import SAMPLE, Embedding
from whosehand.pipeline.job_pages import JobPages
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.page_passages import passages_in, passages_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.shards import erasure
from whosehand.shards.table import Table

_REVISION = 2
_STEPS = 2**15 - 1  # A unit vector's entries are as exact in 16 bits as in half floats, and ten times as quick to read.


def vectors(cache: WorkerCache, model_version: str, version: str | None = None) -> Table:
    """Open the table with a row for each page's main hand, going by its signature or by the analysis `version`."""

    def make(keys: Sequence[str]) -> tuple[Sequence[int], Arrays]:
        pages = profiles(mains := [main for main, *_ in _passages(cache, model_version, version, keys)])
        return [1] * len(keys), {
            "vector": _fixed(pages.vectors),
            "signs": signs_of(pages.vectors),
            "quality": pages.quality,
            "turned": np.array([int(each.get(TURNED, 0)) for each in mains]),
        }

    width = len(model.shipped().spreads)
    columns = {
        "vector": ("<i2", [width]),
        "signs": ("u1", [width // 8]),
        "quality": ("<f8", [3]),
        "turned": ("<i2", []),
    }
    return cache.table(version or model_version, f"vectors-{_REVISION}", columns, make)


def fetching(table: Table, chosen: NDArray[np.integer]) -> Fetch:
    """Make the function that reads pages from a table of `vectors`, by their indices among some slots."""

    def fetch(indices: Labels) -> Profiles:
        return Profiles(rows_of(table, chosen[indices]), table.take("quality", chosen[indices]))

    return fetch


def with_turns(cache: WorkerCache, job_pages: JobPages, slot_of: Mapping[str, int]) -> JobPages:
    """Tell some pages how they were turned, so that their signatures need not be fetched for that."""
    degrees = (
        vectors(cache, job_pages.version).take("turned", np.array([*slot_of.values()])).tolist() if slot_of else []
    )
    return replace(job_pages, known_turns={key: turn for key, turn in zip(slot_of, degrees, strict=True) if turn})


def places(cache: WorkerCache, model_version: str, version: str | None = None) -> Table:
    """Open the table with a row for each passage, going by the pages' signatures or by the analysis `version`."""

    def make(keys: Sequence[str]) -> tuple[Sequence[int], Arrays]:
        found = _passages(cache, model_version, version, keys)
        return list(map(len, found)), {"bytes": bytes_of(profiles([each for page in found for each in page]).vectors)}

    columns = {"bytes": ("u1", [len(model.shipped().spreads)])}
    return cache.table(version or model_version, f"places-{_REVISION}", columns, make)


def embedded(cache: WorkerCache, version: str) -> tuple[Table, list[str]]:
    """Open the table with a row for each page as `similar` compares them. Give also the sample that it rests on."""
    with cache.catalogue.reading() as connection:
        now = slots.of_version(connection, version)
        draw = partial(slots.sample, connection, version, now.sampled_below, SAMPLE)
        sample = cache.prepared(("sample", now.epoch, now.sampled_below), draw)
    name = f"embedded-{_REVISION}-{hashlib.sha256(''.join(sample).encode()).hexdigest()[:16]}"
    folder = cache.shard_folder / version / name

    def learn() -> bytes:
        for earlier in set(folder.parent.glob("embedded-*")) - {folder}:
            erasure.delete(earlier)
        return pack(Embedding.of(list(cache.signatures(version, sample))).as_arrays())

    def load() -> Embedding:
        return Embedding.from_arrays(unpack(erasure.learnt(folder, "embedding", sample, learn)))

    def make(keys: Sequence[str]) -> tuple[Sequence[int], Arrays]:
        rows = current()(list(cache.signatures(version, keys)))
        return [1] * len(keys), {"vector": _fixed(rows), "bytes": bytes_of(rows)}

    def current() -> Embedding:
        return cache.prepared(name, load) if (folder / "embedding").exists() else load()

    width = current().width
    return cache.table(version, name, {"vector": ("<i2", [width]), "bytes": ("u1", [width])}, make), sample


def rows_of(table: Table, wanted: NDArray[np.integer]) -> Vectors:
    """Read the vectors of some slots."""
    return np.multiply(table.take("vector", wanted), np.float32(1 / _STEPS), dtype=np.float32)


def _fixed(rows: Vectors) -> NDArray[np.int16]:
    return np.rint(np.clip(rows, -1, 1) * _STEPS).astype(np.int16)


def _passages(cache: WorkerCache, model_version: str, version: str | None, keys: Sequence[str]) -> list[list[Arrays]]:
    """Read the signatures of pages' passages. Without `version`, no later division changes them."""
    undivided = map(passages_in, keys, cache.signatures(model_version, keys)) if version is None else ()
    found = passages_of(cache, model_version, keys) if version else undivided
    return [[passage.signature for passage in page] for page in found]
