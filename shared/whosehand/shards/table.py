"""A table: the shards that hold one kind of rows for all the signatures of one version."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import Timeout
from numpy.typing import NDArray

from whosehand.catalogue import slots
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.slots import SignatureSet
from whosehand.errors import Unreachable
from whosehand.shards.shard import Columns, MappedShard, RowMaker, Shard

SLOTS_PER_SHARD = 32_768


def count_shards(slot_count: int) -> int:
    return -(-slot_count // SLOTS_PER_SHARD)


@contextmanager
def on_disk(folder: Path) -> Iterator[None]:
    """Turn trouble with the folder of shards into an outage, which fails no job."""
    try:
        yield
    except OSError as error:
        raise Unreachable(f"The shards in {folder} cannot be used: {error.strerror or error}.") from error


class Table:
    """Shards that are made, or brought up to date, as they are read. `refresh` says what they must have by then."""

    def __init__(self, folder: Path, catalogue: Catalogue, version: str, columns: Columns, make: RowMaker) -> None:
        self.folder, self._catalogue, self._version = folder, catalogue, version
        self._columns, self._make = columns, make
        self._mapped: dict[int, MappedShard] = {}
        self.now = SignatureSet()

    def refresh(self) -> None:
        """Take note of the signatures that have come and gone."""
        with self._catalogue.reading() as connection:
            self.now = slots.of_version(connection, self._version)
        self._mapped = {
            number: shard
            for number, shard in self._mapped.items()
            if (shard.epoch, shard.stop) == (self.now.epoch, min((number + 1) * SLOTS_PER_SHARD, self.now.slots))
        }

    def shard(self, number: int) -> MappedShard:
        if number not in self._mapped:
            self._map(number, wait=True)
        return self._mapped[number]

    def prepare(self) -> None:
        """Bring every shard up to date. Processes that do so at once share the work."""
        for wait in (False, True):
            for number in range(count_shards(self.now.slots)):
                if number not in self._mapped:
                    self._map(number, wait=wait)

    def take(self, column: str, wanted: NDArray[np.integer]) -> NDArray[Any]:
        """Give a column's value for some slots, in a table that has one row for each."""
        numbers, rows = np.divmod(wanted, SLOTS_PER_SHARD)
        if not len(wanted):
            return self.shard(0)[column][:0]
        first = self.shard(int(numbers[0]))[column]
        taken = np.empty((len(wanted), *first.shape[1:]), first.dtype)
        for number in set(numbers.tolist()):
            here = numbers == number
            taken[here] = self.shard(number)[column][rows[here]]
        return taken

    def keys(self, wanted: NDArray[np.integer]) -> list[str]:
        """Give the pages of some slots, in a table that has one row for each. One that is gone has an empty key."""
        return [key.decode() for key in self.take("key", wanted).tolist()]

    def _map(self, number: int, *, wait: bool) -> None:
        folder, span = self.folder / f"{number:05}", range(number * SLOTS_PER_SHARD, (number + 1) * SLOTS_PER_SHARD)
        with on_disk(self.folder):
            folder.mkdir(parents=True, exist_ok=True)
            shard = Shard(folder, self._catalogue, self._version)
            try:
                with shard.lock.acquire(blocking=wait):
                    with self._catalogue.reading() as connection:  # afresh, lest a later epoch be written over
                        now = slots.of_version(connection, self._version)
                    self._mapped[number] = shard.update(span, now, self._columns, self._make)
            except Timeout:
                return
