"""Reads the passages that are stored for pages, each with its box and its signature."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whosehand.catalogue import signatures
from whosehand.catalogue.database import chunks
from whosehand.methods.protocol import BOXES, Arrays
from whosehand.methods.strokes.stored_passages import signatures_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import PASSAGES
from whosehand.reading.picture import Picture
from whosehand.records.entries import Region

_FRAME = "frame"  # the page's width and height, and the rotation of its boxes


class StoredPassage(NamedTuple):
    """One passage of a stored page."""

    key: str
    """The page's."""
    number: int
    """From 1, which is the main hand."""
    box: Region | None
    signature: Arrays


def with_boxes_on_scan(arrays: Arrays, picture: Picture) -> Arrays:
    """Convert the boxes that a method has found, if it gives any, to pixels of the full-size page."""
    if BOXES not in arrays:
        return arrays
    regions = [picture.region(box) for box in arrays[BOXES].tolist()]
    size = np.array([picture.page_width, picture.page_height])
    starts = np.minimum([(each.x, each.y) for each in regions], size - 1)
    sides = np.minimum([(each.width, each.height) for each in regions], size - starts)
    frame = np.array([*size, regions[0].rotation], np.float64)
    return {**arrays, BOXES: np.hstack([starts, sides]).astype(np.int32), _FRAME: frame}


def passages_of(cache: WorkerCache, model: str, keys: Sequence[str]) -> Iterator[list[StoredPassage]]:
    """Yield the passages of each signed page: those that `passages` found if it has run, else its signature's."""
    version = PASSAGES.version(model)
    for chunk in chunks(keys):
        with cache.catalogue.reading() as connection:
            statuses = signatures.statuses(connection, version, chunk)
        divided = [key for key, status in statuses.items() if status.verdict == "read"]
        divisions = dict(zip(divided, cache.signatures(version, divided), strict=True))
        for key, page in zip(chunk, cache.signatures(model, chunk), strict=True):
            yield passages_in(key, page, divisions.get(key))


def passages_in(key: str, page: Arrays, divided: Arrays | None = None) -> list[StoredPassage]:
    """Read a page's passages from its signature and, if it has one, its closer division."""
    holder = page if divided is None else divided
    return [
        StoredPassage(key, index + 1, _box(holder, index), signature)
        for index, signature in enumerate(signatures_of(page, divided))
    ]


def _box(arrays: Arrays, index: int) -> Region | None:
    if BOXES not in arrays:
        return None
    (x, y, width, height), (across, down, rotation) = arrays[BOXES][index].tolist(), arrays[_FRAME].tolist()
    return Region(x=x, y=y, width=width, height=height, page_width=across, page_height=down, rotation=rotation)
